#include "inspecting/workbench/object_store.hpp"

#include "inspecting/workbench/backup.hpp"
#include "inspecting/workbench/redating.hpp"
#include "planning/command/includes.hpp"
#include "running/supervisor/dependency_file.hpp"
#include "state/fortran_modules.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/STLExtras.h>

namespace flagman {
namespace {

std::string stamp_of(const std::string& path) {
  return file_status(path).value_or(FileStatus{}).stamp();
}

Words listed_by_compiler(const std::string& dependency_file, const std::string& directory) {
  DependencyFile dependencies;
  dependencies.read(read_file_or_empty(dependency_file));
  Words paths;
  for (const std::string& path : dependencies.paths()) {
    if (!is_module_file(path)) {
      paths.push_back(absolute_path(directory, path));
    }
  }
  return paths;
}

// The statements of the source, and of each header that the command includes before it.
ModuleStatements statements_of(const Job& job, const std::string& directory) {
  const Command command = Command::parse(job.words, job.dialect);
  ModuleStatements all =
      module_statements_in(absolute_path(directory, job.source), command, directory);
  for (const Argument& argument : command.arguments) {
    if (argument.is("-include")) {
      const std::string header =
          find_included({argument.value, true}, join_path(directory, "command"),
                        include_directories(command, directory), is_regular_file);
      all.files.merge(module_statements_in(header, command, directory).files);
    }
  }
  return all;
}

} // namespace

bool is_current(const std::string& stored) {
  const std::optional<std::string> inputs = optional_of(read_file(stored + ".inputs"));
  const auto is_unchanged = [](const std::string& line) {
    const auto [stamp, rest] = llvm::StringRef(line).split(' ');
    const auto [content, path] = rest.split(' ');
    return stamp == stamp_of(path.str()) || content == digest_of_file(path.str());
  };
  return inputs && is_regular_file(stored) && llvm::all_of(split(*inputs, "\n"), is_unchanged);
}

Status note_inputs(const std::string& stored, const Job& job, const std::string& directory,
                   const TrialPaths& paths) {
  Words inputs = listed_by_compiler(stored + ".d", directory);
  ModuleStatements statements;
  if (inputs.empty() || job.language == Language::fortran) {
    statements = statements_of(job, directory);
    append(inputs, statements.files);
  }
  if (job.language == Language::fortran) {
    for (const std::string& name : statements.maybe_used) {
      inputs.push_back(join_path(paths.varied, name));
    }
  }

  const double opened = date_of(paths.opened);
  const Backup backup(paths.backup);
  std::string lines;
  std::string generated;
  for (const std::string& path : inputs) {
    const FileStatus status = file_status(path).value_or(FileStatus{});
    const std::string content = digest_of_file(path);
    lines += formatted("{} {} {}\n", status.stamp(), content, path);
    // Ninja preprocesses a source anew for each trial.
    const bool is_generated =
        is_ninja_fortran_intermediate(path)
            ? content != digest_of_file(backup.copy_of(path, Backup::Version::base))
            : status.modified > opened;
    if (is_generated) {
      generated += content;
    }
  }
  if (generated.empty() || job.language != Language::fortran || statements.defined.empty()) {
    return write_file(stored + ".inputs", lines);
  }
  // The store has no modules, so this entry is left without its inputs, and never serves.
  TRY_STATUS(create_directories(paths.varied));
  for (const auto& [name, is_conditional] : statements.defined) {
    TRY_STATUS(write_file(join_path(paths.varied, name), generated));
  }
  return success();
}

} // namespace flagman
