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

// srun also looks in the directory that the program is to run in.
std::optional<std::string> find_as_starter(const std::string& name, const Words& command) {
  std::string directory = ".";
  for (size_t i = 1; i < command.size() && stem_of(command.front()) == "srun"; ++i) {
    llvm::StringRef word = command[i];
    if (listed("-D --chdir", command[i - 1]) || word.consume_front("--chdir=")) {
      directory = word;
    }
  }
  if (contains(name, "/")) {
    return find_program(join_path(directory, name), "");
  }
  return find_program(name, formatted("{}:{}", variable("PATH"), directory));
}

// Each starter has options of its own, so the program is told by its being executable. A bare name
// right after an option is more likely its value, as in "-p batch", unless no other word will do.
std::optional<std::string> program_of(const Words& command) {
  if (!starts_other_programs(command.front())) {
    return find_program(command.front(), variable("PATH"));
  }
  std::optional<std::string> perhaps;
  for (size_t i = 1; i < command.size(); ++i) {
    const bool may_be_value = command[i - 1].starts_with('-') && command[i - 1] != "--" &&
                              !contains_any(command[i - 1], "=0123456789") &&
                              !contains(command[i], "/");
    std::optional<std::string> path = find_as_starter(command[i], command);
    if (starts_other_programs(command[i]) || !path || !is_executable(*path)) {
      continue;
    }
    if (!may_be_value) {
      return path;
    }
    if (!lies_in("/usr/bin", real_path(*path))) { // a partition may well be called "test"
      perhaps = path;
    }
  }
  return perhaps;
}

// What a program loads, as far as that can be known.
struct Libraries {
  std::vector<LoadedLibrary> known;
  std::string doubt; // why it may load more; empty when it does not
};

bool may_open_mpi(const std::string& program, const std::vector<LoadedLibrary>& libraries) {
  const auto is_mpi = [](const LoadedLibrary& library) {
    return library.name.starts_with("libmpi");
  };
  const auto opens = [](const std::string& path) {
    return std::ranges::any_of(
        imports_of(path), [](const std::string& name) { return listed("dlopen dlmopen", name); });
  };
  return std::ranges::none_of(libraries, is_mpi) &&
         (opens(program) || std::ranges::any_of(libraries, opens, &LoadedLibrary::path));
}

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
  } else if (may_open_mpi(*program, libraries.known)) {
    libraries.doubt = formatted("{} links no MPI, and may open one with dlopen", *program);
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

// `list` is a value of srun's --export. Unless it starts with ALL, a program gets only what it
// names.
std::string with_names(const std::string& list, std::span<const RunSetting> settings) {
  Words items = split(list, ",");
  const bool has_all = has(items, "ALL") || has(items, "all");
  const bool overrides =
      std::erase_if(items, [&](const std::string& item) {
        return std::ranges::count(settings, item.substr(0, item.find('=')), &RunSetting::name) > 0;
      }) > 0;
  if (list.empty() || (has_all && !overrides)) {
    return list;
  }
  std::erase_if(items, [](const std::string& item) { return listed("none nil", lower(item)); });
  std::ranges::transform(settings, std::back_inserter(items), &RunSetting::name);
  return join(items, ",");
}

// `sbatch --export=NONE` sets the default of every srun in its job.
void get_past_srun(RunEnvironment& environment) {
  const std::vector<RunSetting> settings = environment.settings;
  Words& command = environment.command;
  const bool has_srun = !command.empty() && stem_of(command.front()) == "srun";
  if (settings.empty() || (!has_srun && find_variable("SLURM_STEP_ID"))) {
    return;
  }
  for (const char* name : {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"}) {
    if (std::string list = with_names(variable(name), settings); list != variable(name)) {
      environment.settings.push_back({name, std::move(list), "srun would drop the variables."});
    }
  }
  const std::optional<std::string> program = has_srun ? program_of(command) : std::nullopt;
  bool is_sruns = has_srun; // rather than the program's; ":" starts another part of the job
  for (size_t i = 1; i < command.size(); ++i) {
    if (command[i] == ":") {
      is_sruns = has_srun;
    } else if (program && find_as_starter(command[i], command) == program) {
      is_sruns = false;
    } else if (is_sruns && command[i - 1] == "--export") {
      command[i] = with_names(command[i], settings);
    } else if (llvm::StringRef list = command[i]; is_sruns && list.consume_front("--export=")) {
      command[i] = "--export=" + with_names(list.str(), settings);
    }
  }
}

} // namespace

Result<RunEnvironment> environment_for(const Words& command, const Machine& machine) {
  RunEnvironment environment = {.command = command};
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
  get_past_srun(environment);
  return environment;
}

} // namespace flagman
