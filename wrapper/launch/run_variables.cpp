#include "launch/run_variables.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"
#include "toolchain/elf.hpp"
#include "toolchain/loader.hpp"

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

// Each starter has options of its own, so the program is told by its being executable. A bare name
// right after an option is more likely its value, as in "-p batch".
std::optional<std::string> program_of(const Words& command) {
  for (size_t i = 0; i < command.size(); ++i) {
    const bool may_be_value = i > 0 && command[i - 1].starts_with('-') && command[i - 1] != "--" &&
                              !contains_any(command[i - 1], "=0123456789") &&
                              !contains(command[i], "/");
    std::optional<std::string> path = find_program(command[i], variable("PATH"));
    const FileStatus status = file_status(path.value_or("")).value_or(FileStatus{});
    if (!starts_other_programs(command[i]) &&
        (i == 0 ||
         (!may_be_value && status.executable && status.type == FileStatus::Type::regular))) {
      return path;
    }
  }
  return std::nullopt;
}

// What a program loads, or else why that cannot be known.
struct Libraries {
  std::vector<LoadedLibrary> known;
  std::string doubt;
  bool certain_of_absence = false;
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
  return Libraries{TRY(libraries_loaded_by(*program)),
                   formatted("{} loads its libraries only as it runs", *program),
                   !is_interpreter(*program)};
}

} // namespace

Result<RunEnvironment> environment_for(const Words& command, const Machine& machine) {
  RunEnvironment environment;
  const Libraries libraries = TRY(libraries_of(command));
  for (const RunVariable& run : machine.profile.run) {
    const auto library = std::ranges::find_if(libraries.known, [&](const LoadedLibrary& loaded) {
      return std::ranges::any_of(
          run.loads, [&](const std::string& glob) { return glob_matches(glob, loaded.name); });
    });
    if (run.keep && find_variable(run.name)) {
      continue;
    }
    if (run.loads.empty()) {
      environment.settings.push_back({run.name, run.value, run.why});
    } else if (library != libraries.known.end()) {
      environment.settings.push_back(
          {run.name, run.value, formatted("The program loads {}. {}", library->name, run.why)});
    } else if (!libraries.certain_of_absence) {
      environment.notes.push_back(formatted("{} is left alone: {}", run.name, libraries.doubt));
    } else if (!run.otherwise.empty()) {
      environment.settings.push_back(
          {run.name, run.otherwise,
           formatted("The program does not load {}. {}", join(run.loads, " or "), run.why)});
    }
  }
  return environment;
}

} // namespace flagman
