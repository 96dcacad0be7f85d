#include "cli/configure_scripts.hpp"

#include "launch/roles.hpp"
#include "planning/policy/regex.hpp"
#include "planning/toolchain/compile_variables.hpp"
#include "state/kept_files.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

constexpr std::string_view k_compiler_variables =
    "CC CXX FC F77 F90 MPICC MPICXX MPIFC MPIF77 MPIF90 NVCC HIPCC";
// Where scripts write their results. A Makefile.in has only placeholders.
constexpr std::string_view k_results = "config.status [Mm]akefile GNUmakefile *.mk *.mak [Mm]ake.*";

bool names_compiler(std::string_view variable_name) {
  return listed(k_compiler_variables, variable_name) ||
         any_glob_matches("*_CC *_CXX *_FC *COMPILER", variable_name);
}

// For the text of a variable.
Result<std::string> through_flagman(const std::string& value, const std::string& links,
                                    bool is_stored) {
  const Words given = split(value, " ");
  if (given.empty() || contains(value, "flagman")) {
    return value;
  }
  const Words led = TRY(led_through_flagman(given, links, is_stored));
  if (led.size() > given.size()) {
    return shell_quote(led.front()) + " " + value;
  }
  return led == given ? value : join(led, " ");
}

// The word that does the work, behind the likes of `env CC=gcc nice`.
const std::string& program_in(const Words& words) {
  const auto found = std::ranges::find_if(words, [](const std::string& word) {
    return !listed("env nice time sh bash", file_name(word)) &&
           !any_glob_matches("-* *=* [0-9]*", word);
  });
  return found == words.end() ? words.front() : *found;
}

} // namespace

// The compiler stays one word, since a makefile may hand it on, as in "-ccbin $(CXX)".
Result<Words> led_through_flagman(Words words, const std::string& links, bool is_stored) {
  const size_t launchers = find_launcher_prefix(words).length;
  std::string& compiler = words[launchers];
  const std::string name(file_name(compiler));
  if (find_driver(name) == nullptr || role_of(name) != Role::masquerade) {
    return words;
  }
  // A cache belongs behind flagman.
  if (links.empty() || (launchers > 0 && (is_stored || compiler != name))) {
    words.insert(words.begin(), own_executable());
  } else if (compiler.starts_with('/')) {
    const std::string directory = join_path(links, digest(compiler));
    TRY_STATUS(make_own_directory(directory));
    TRY_STATUS(replace_link(join_path(directory, k_link_to_compiler), compiler));
    compiler = join_path(directory, name);
    TRY_STATUS(replace_link(compiler, own_executable()));
  } else if (is_stored && link_target(join_path(links, compiler))) {
    compiler = join_path(links, compiler);
  }
  return words;
}

std::string configure_script_of(const Words& words) {
  const std::string& script = program_in(words);
  return listed("configure configure.sh", file_name(script)) && !contains(script, " ") ? script
                                                                                       : "";
}

Status lead_compilers_through_flagman(Process& build, const std::string& links) {
  const bool configures = !configure_script_of(build.words).empty();
  if (!configures && !listed("make gmake", file_name(program_in(build.words)))) {
    return success();
  }
  for (const std::string& name : split(k_compiler_variables, " ")) {
    if (const std::string value = variable(name); !value.empty()) {
      build.environment[name] = TRY(through_flagman(value, links, configures));
    }
  }
  for (std::string& word : build.words) {
    const auto [name, value] = llvm::StringRef(word).split('=');
    // An MPI wrapper's own variables name what stands behind it.
    if (!value.empty() && names_compiler(name.rtrim(':')) &&
        find_compile_variable(name) == nullptr) {
      word = formatted("{}={}", name.str(), TRY(through_flagman(value.str(), links, configures)));
    }
  }
  return success();
}

Variables bare_compilers(const std::string& directory, double start, const std::string& links) {
  const Regex assignment(
      R"re(^(S\[")?(?<name>\w+)("\])?\s*[:?]?=\s*"?(?<program>[^ "/]+)("| |$))re",
      Regex::LetterCase::matters);
  Variables bare;
  for (const std::string& name : list_directory(directory)) {
    const std::string path = join_path(directory, name);
    // A file system's clock may be a little behind.
    if (!any_glob_matches(k_results, name) ||
        file_status(path).value_or(FileStatus{}).modified < start - 1) {
      continue;
    }
    for (const std::string& line : split(read_file_or_empty(path), "\r\n")) {
      Variables found = assignment.captures_in(line).value_or(Variables{});
      const std::string link = join_path(links, found["program"]);
      if (!found["name"].empty() && listed(k_compiler_variables, found["name"]) &&
          link_target(link)) {
        bare.emplace(found["name"], link);
      }
    }
  }
  return bare;
}

} // namespace flagman
