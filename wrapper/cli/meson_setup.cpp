#include "cli/meson_setup.hpp"

#include "cli/configure_scripts.hpp"
#include "planning/command/launcher_prefix.hpp"
#include "planning/command/quoting.hpp"
#include "planning/policy/regex.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// A directory counts as set up while it has this file.
constexpr std::string_view k_core_data = "meson-private/coredata.dat";

using Compilers = std::map<std::string, Words>; // by language

// The directories that a command might work on.
Words places_in(const Words& words, const std::string& directory) {
  Words paths = {directory};
  for (const std::string& word : words) {
    paths.push_back(real_path(absolute_path(directory, word)));
  }
  return paths;
}

// Those that it might set up anew, with the stamps of their core data.
Variables possible_builds(const Words& words, const std::string& directory) {
  Variables stamps;
  for (const std::string& path : places_in(words, directory)) {
    const std::optional<FileStatus> status = file_status(join_path(path, k_core_data));
    if (!status || has(words, "--wipe")) {
      stamps[path] = status ? status->stamp() : "";
    }
  }
  return stamps;
}

// Empty if none of them has been set up since.
std::string new_build(const Variables& possible) {
  for (const auto& [path, stamp] : possible) {
    const std::optional<FileStatus> status = file_status(join_path(path, k_core_data));
    if (status && status->stamp() != stamp) {
      return real_path(path); // it may not have existed when it was first resolved
    }
  }
  return "";
}

// `kind` is "native" or "cross". The line is Python: native_file = ['/a/b.ini', '/c.ini']
Words machine_files(const std::string& build, std::string_view kind) {
  const std::string text = read_file_or_empty(join_path(build, "meson-private/cmd_line.txt"));
  const llvm::StringRef list =
      first_line(llvm::StringRef(text).split(formatted("\n{}_file = [", kind)).second);
  Words files = split_shell_words(list);
  for (std::string& file : files) {
    file.pop_back(); // a comma or the bracket
  }
  return files;
}

std::string without_ninja_escapes(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '$' && i + 1 < text.size()) {
      ++i;
    }
    plain += text[i];
  }
  return plain;
}

// Those that bypass flagman, as they have to be named instead, by the kind of file that names them.
// Meson lists its compilers only since 1.2, so they are taken from the rules for Ninja.
Result<std::map<std::string, Compilers>> led_compilers(const std::string& build,
                                                       const std::string& links) {
  const Regex rule(R"(^rule (?<language>[a-z]+)_COMPILER(?<for_build>_FOR_BUILD)?(_RSP)?$)",
                   Regex::LetterCase::matters);
  const Regex command(R"(^ command = (?<compiler>.*?) (\$ARGS|@\$out\.rsp))",
                      Regex::LetterCase::matters);
  const bool is_cross = !machine_files(build, "cross").empty();
  const Words lines = split(read_file_or_empty(join_path(build, "build.ninja")), "\n");
  std::map<std::string, Compilers> led;
  for (size_t i = 1; i < lines.size(); ++i) {
    std::optional<Variables> head = rule.captures_in(lines[i - 1]);
    std::optional<Variables> body = head ? command.captures_in(lines[i]) : std::nullopt;
    if (!head || !body) {
      continue;
    }
    const Words words = split_shell_words(without_ninja_escapes((*body)["compiler"]));
    if (words.empty() || find_launcher_prefix(words).has_flagman ||
        has_match(words, "*/.flagman/bin/*")) {
      continue;
    }
    // --wipe would take links within the build along.
    Words changed = TRY(led_through_flagman(words, lies_in(build, links) ? "" : links, true));
    if (changed != words) {
      const bool is_native = !is_cross || !(*head)["for_build"].empty();
      led[is_native ? "native" : "cross"][(*head)["language"]] = std::move(changed);
    }
  }
  return led;
}

// Three quotes, since a machine file has no way to escape one.
std::string machine_file_with(const Compilers& compilers) {
  std::string text = "[binaries]\n";
  for (const auto& [language, words] : compilers) {
    text += formatted("{} = ['''{}''']\n", language, join(words, "''', '''"));
  }
  return text;
}

// Meson cannot change a compiler once it has one, and only the user can decide on a --wipe.
Status warn_of_kept_compilers(const Words& words, const std::string& directory,
                              const std::string& links) {
  for (const std::string& path : has(words, "setup") ? places_in(words, directory) : Words{}) {
    if (is_regular_file(join_path(path, k_core_data)) && !TRY(led_compilers(path, links)).empty()) {
      report_warning(formatted("{} keeps compilers with which a plain `ninja` would bypass the "
                               "rules; set it up with --wipe under `flagman record`",
                               path));
      break;
    }
  }
  return success();
}

} // namespace

bool runs_meson(const Words& words) {
  return std::ranges::any_of(words, [](const std::string& word) {
    return listed("meson meson.py meson.pyz mesonbuild.mesonmain", file_name(word));
  });
}

Result<Outcome> run_meson(Process meson, const std::string& directory, const std::string& links) {
  const Variables possible = possible_builds(meson.words, directory);
  Outcome outcome = TRY(run(meson, HeldSignals()));
  const std::string build = outcome.succeeded() ? new_build(possible) : "";
  if (build.empty()) {
    TRY_STATUS(warn_of_kept_compilers(meson.words, directory, links));
    return outcome;
  }
  const std::map<std::string, Compilers> by_kind = TRY(led_compilers(build, links));
  if (by_kind.empty()) {
    return outcome;
  }
  Words own_files;
  for (const auto& [kind, compilers] : by_kind) {
    // --wipe spares the .ini files there.
    const std::string path = formatted("{}/meson-private/flagman-{}.ini", build, kind);
    TRY_STATUS(write_file(path, machine_file_with(compilers)));
    own_files.push_back(path);
    // One such option replaces all the files that --wipe would have remembered. The last counts.
    Words files = machine_files(build, kind);
    std::erase(files, path);
    files.push_back(path);
    for (const std::string& file : files) {
      meson.words.push_back(formatted("--{}-file={}", kind, file));
    }
  }
  report_note("setting up once more, so that a plain `ninja` goes through flagman too; give Meson "
              "CC=\"flagman cc\" and the like to spare that");
  remove_file(join_path(build, k_core_data));
  outcome = TRY(run(meson, HeldSignals()));
  for (const std::string& path : own_files) {
    TRY_STATUS(write_file(path, ""));
    TRY_STATUS(touch_file(path, 1)); // or Ninja would have Meson run again
  }
  return outcome;
}

} // namespace flagman
