#include "running/programs/run_variables.hpp"

#include "planning/toolchain/elf.hpp"
#include "planning/toolchain/loader.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

std::string_view stem_of(std::string_view program) {
  return llvm::StringRef(file_name(program)).split('.').first.rtrim("0123456789");
}

bool starts_other_programs(std::string_view program) {
  return listed("srun mpiexec mpirun orterun aprun jsrun ibrun flux env numactl taskset time nice",
                stem_of(program));
}

// These load MPI only once they run, if at all.
bool is_interpreter(std::string_view program) {
  return listed("python julia perl ruby sh bash dash zsh csh tcsh", stem_of(program));
}

bool is_executable(const std::string& path) {
  const FileStatus status = file_status(path).value_or(FileStatus{});
  return status.executable && status.type == FileStatus::Type::regular;
}

// Each starter has options of its own, so the program is told by its being executable. A bare name
// right after an option is more likely its value, as in "-p batch".
std::optional<std::string> program_of(const Words& command) {
  for (size_t i = 0; i < command.size(); ++i) {
    const bool may_be_value = i > 0 && command[i - 1].starts_with('-') && command[i - 1] != "--" &&
                              !contains_any(command[i - 1], "=0123456789") &&
                              !contains(command[i], "/");
    std::optional<std::string> path = find_program(command[i], variable("PATH"));
    if (!starts_other_programs(command[i]) &&
        (i == 0 || (!may_be_value && path && is_executable(*path)))) {
      return path;
    }
  }
  return std::nullopt;
}

// What a program loads, as far as that can be known.
struct Libraries {
  std::vector<LoadedLibrary> known;
  std::string doubt; // why it may load more; empty when it does not
};

Result<Libraries> libraries_of(const Words& command) {
  if (command.empty()) {
    return Libraries{.doubt = "it depends on the program; name one"};
  }
  if (!find_program(command.front(), variable("PATH"))) {
    return fail_with(k_exit_not_found, formatted("cannot find {}", command.front()));
  }
  const std::optional<std::string> program = program_of(command);
  if (!program) {
    return Libraries{
        .doubt = formatted("no program was found among the arguments of {}", command.front())};
  }
  if (!is_elf(*program)) {
    return Libraries{
        .doubt =
            formatted("{} is a script; put flagman exec in it, in front of the program", *program)};
  }
  Libraries libraries = {.known = TRY(libraries_loaded_by(*program))};
  const auto missing = std::ranges::find(libraries.known, "", &LoadedLibrary::path);
  if (is_interpreter(*program)) {
    libraries.doubt = formatted("{} loads its libraries only as it runs", *program);
  } else if (libraries.known.empty()) {
    libraries.doubt =
        formatted("{} is linked statically, so its libraries cannot be seen", *program);
  } else if (missing != libraries.known.end()) {
    libraries.doubt = formatted("{}, which {} needs, was not found, so what it loads was not seen",
                                missing->name, missing->needed_by);
  }
  return libraries;
}

const LoadedLibrary* find_library(std::span<const LoadedLibrary> libraries, const Words& globs) {
  const auto found = std::ranges::find_if(libraries, [&](const LoadedLibrary& library) {
    return any_glob_matches(join(globs, " "), library.name);
  });
  return found == libraries.end() ? nullptr : &*found;
}

// What was taken for the program may be a debugger, a profiler or an unknown starter, with the real
// one among its arguments. Says so if one of those may load a library of `globs`.
std::string doubt_about_arguments(const Words& command, const Words& globs) {
  const std::optional<std::string> program = program_of(command);
  for (const std::string& word : std::span(command).subspan(1)) {
    const std::string path = find_program(word, variable("PATH")).value_or(word);
    if (!is_executable(path) || path == program || starts_other_programs(path)) {
      continue;
    }
    const Libraries other = optional_of(libraries_of({path})).value_or(Libraries{});
    if (!other.doubt.empty() || find_library(other.known, globs) != nullptr) {
      return formatted("{} may be there to start {}; put flagman exec right in front of that",
                       program.value_or(command.front()), word);
    }
  }
  return "";
}

} // namespace

Result<RunEnvironment> environment_for(const Words& command, const Machine& machine) {
  RunEnvironment environment;
  const Libraries libraries = TRY(libraries_of(command));
  for (const RunVariable& run : machine.profile.run) {
    if (run.keep && find_variable(run.name)) {
      continue;
    }
    if (run.loads.empty()) {
      environment.settings.push_back({run.name, run.value, run.why});
      continue;
    }
    if (const LoadedLibrary* library = find_library(libraries.known, run.loads)) {
      environment.settings.push_back(
          {run.name, run.value, formatted("The program loads {}. {}", library->name, run.why)});
      continue;
    }
    std::string doubt = libraries.doubt;
    if (doubt.empty()) {
      doubt = doubt_about_arguments(command, run.loads);
    }
    if (!doubt.empty()) {
      environment.notes.push_back(formatted("{} is left alone: {}", run.name, doubt));
    } else if (!run.otherwise.empty()) {
      environment.settings.push_back(
          {run.name, run.otherwise,
           formatted("The program does not load {}. {}", join(run.loads, " or "), run.why)});
    }
  }
  return environment;
}

} // namespace flagman
