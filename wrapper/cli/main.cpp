#include "cli/completion.hpp"
#include "launch/launcher.hpp"
#include "running/chain/linked_cache.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"
#include "support/system.hpp"

#include <algorithm>
#include <array>
#include <new>

namespace flagman {
namespace {

constexpr auto k_subcommands = std::to_array<NamedSubcommand>({
    {"explain", explain_subcommand, Masking::possible},
    {"record", record_subcommand},
    {"spack", spack_subcommand},
    {"db", db_subcommand},
    {"audit", audit_subcommand, Masking::possible},
    {"why", why_subcommand, Masking::possible},
    {"bundle", bundle_subcommand, Masking::possible},
    {"diff", diff_subcommand, Masking::possible},
    {"history", history_subcommand, Masking::possible},
    {"stats", stats_subcommand, Masking::possible},
    {"exec", exec_subcommand},
    {"env", env_subcommand},
    {"rules", rules_subcommand},
    {"import", import_subcommand},
    {"bisect", bisect_subcommand},
    {"retest", retest_subcommand},
    {"doctor", doctor_subcommand, Masking::possible},
});

void print_help() {
  print("Usage: flagman [--] COMPILER ARGS...\n"
        "       flagman SUBCOMMAND [OPTIONS] ...\n\n"
        "Runs a compiler under the flag rules of this machine and project, and records what ran "
        "and why.\n\n"
        "Subcommands:\n");
  for (const NamedSubcommand& subcommand : k_subcommands) {
    print_line("  {:9}{}", subcommand.name, subcommand.describe().summary);
  }
  print_line(
      "\nExample:\n  cmake -C {}/share/flagman/flagman.cmake -B build && cmake --build build\n\n"
      "flagman help SUBCOMMAND shows its options. flagman --version prints the version.",
      install_prefix());
}

const NamedSubcommand* find_subcommand(std::string_view name) {
  const auto* found = std::ranges::find(k_subcommands, name, &NamedSubcommand::name);
  return found == k_subcommands.end() ? nullptr : found;
}

Words subcommand_names() {
  Words names = {"help"};
  for (const NamedSubcommand& subcommand : k_subcommands) {
    names.emplace_back(subcommand.name);
  }
  return names;
}

Result<int> help(const std::string& topic) {
  if (topic.empty() || listed("help --help -h", topic)) {
    print_help();
    return 0;
  }
  if (const NamedSubcommand* named = find_subcommand(topic)) {
    return run_subcommand(named->describe(), {topic, "--help"});
  }
  return fail(R"(there is no subcommand "{}"; the nearest is "{}")", topic,
              nearest(topic, subcommand_names()));
}

// The word is only looked at once a launch has failed, so no program is ever taken for a slip.
Status with_suggestion(Status error, const std::string& word) {
  Failure failure = take_failure(std::move(error));
  if (failure.exit_status == k_exit_not_found && !contains(word, "/") &&
      find_driver(word) == nullptr && !find_program(word, variable("PATH"))) {
    Words names = subcommand_names();
    names.emplace_back("--version");
    if (const std::string meant = misspelt_for(word, names); !meant.empty()) {
      failure.message += formatted("; did you mean flagman {}?", meant);
    }
  }
  return fail_with(failure.exit_status, failure.message);
}

Result<int> run(Words words) {
  const std::string argv0 = words.empty() ? "flagman" : words.front();
  words.resize(std::max<size_t>(words.size(), 1));
  words.front() = role_name(argv0);
  if (is_linked_cache(file_name(argv0))) {
    words.front() = file_name(argv0);
    TRY_STATUS(leave_other_calls_to_cache(words));
    words.insert(words.begin(), "flagman");
  }
  std::string first;
  if (role_of(words.front()) == Role::launcher) {
    first = words.size() > 1 ? words[1] : "";
    const NamedSubcommand* named = find_subcommand(first);
    // A project's launcher may be `env CCACHE_DIR=/x ccache`.
    const bool is_launcher =
        first == "env" && words.size() > 3 && glob_matches("[A-Za-z_]*=*", words[2]);
    if (named != nullptr && !is_launcher) {
      set_output_masking(named->masking);
      return run_subcommand(named->describe(), {words.begin() + 1, words.end()});
    }
    if (first == "help") {
      return help(words.size() > 2 ? words[2] : "");
    }
    if (first == "--complete") {
      return complete(k_subcommands, {words.begin() + 2, words.end()});
    }
    if (first == "--version") {
      print_line("flagman {}", FLAGMAN_VERSION);
      return 0;
    }
    if (first.empty() || first == "--help" || first == "-h") {
      print_help();
      return first.empty() ? k_exit_bad_input : 0;
    }
    if (first.starts_with('-') && first != "--") {
      return fail("expected a compiler or a subcommand, not {}; see flagman --help", first);
    }
  }
  Result<int> exit_status = launch(TRY(read_invocation(std::move(words), argv0)));
  if (!exit_status) {
    return with_suggestion(exit_status.takeError(), first);
  }
  return exit_status;
}

Result<int> run_and_flush(Words words) {
  const int exit_status = TRY(run(std::move(words)));
  TRY_STATUS(flush_output());
  return exit_status;
}

} // namespace
} // namespace flagman

int main(int argc, char** argv) {
  std::set_new_handler(flagman::exit_for_lack_of_memory);
  flagman::Result<int> exit_status = flagman::run_and_flush({argv, argv + argc});
  if (exit_status) {
    return *exit_status;
  }
  const flagman::Failure failure = flagman::take_failure(exit_status.takeError());
  flagman::report_error(failure.message);
  return failure.exit_status;
}
