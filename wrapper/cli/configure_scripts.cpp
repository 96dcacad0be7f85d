#include "cli/configure_scripts.hpp"

#include "planning/command/launcher_prefix.hpp"
#include "planning/policy/regex.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

constexpr std::string_view k_compiler_variables =
    "CC CXX FC F77 F90 MPICC MPICXX MPIFC MPIF77 MPIF90 NVCC HIPCC";
// Where scripts write their results. A Makefile.in has only placeholders.
constexpr std::string_view k_results = "config.status [Mm]akefile GNUmakefile *.mk *.mak [Mm]ake.*";

// `value` may hold a launcher and options besides the compiler.
std::string through_flagman(const std::string& value, const std::string& links) {
  Words words = split(value, " ");
  const LauncherPrefix prefix = words.empty() ? LauncherPrefix() : find_launcher_prefix(words);
  if (words.empty() || prefix.has_flagman || contains(value, "flagman") ||
      find_driver(words[prefix.length]) == nullptr) {
    return value;
  }
  std::string& compiler = words[prefix.length];
  if ((prefix.length > 0 && !links.empty()) || contains(compiler, "/")) {
    return shell_quote(own_executable()) + " " + value;
  }
  if (!links.empty() && link_target(join_path(links, compiler))) {
    compiler = join_path(links, compiler);
  }
  return join(words, " ");
}

} // namespace

std::string configure_script_of(const Words& words) {
  const bool has_shell = words.size() > 1 && listed("sh bash", file_name(words.front()));
  const std::string& script = words[has_shell ? 1 : 0];
  return listed("configure configure.sh", file_name(script)) ? script : "";
}

void lead_compilers_through_flagman(Process& build, const std::string& links) {
  for (const std::string& name : split(k_compiler_variables, " ")) {
    if (const std::string value = variable(name); !value.empty()) {
      build.environment[name] = through_flagman(value, links);
    }
    for (std::string& word : build.words) {
      if (word.starts_with(name + "=")) {
        word = formatted("{}={}", name, through_flagman(word.substr(name.size() + 1), links));
      }
    }
  }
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
