#include "running/supervisor/workspace.hpp"

#include "support/paths.hpp"

namespace flagman {

Workspace::~Workspace() {
  if (m_has_scratch) {
    remove_tree(settings.scratch_directory);
  }
}

Status Workspace::need_scratch_directory() {
  if (!m_has_scratch) {
    TRY_STATUS(create_private_directory(settings.scratch_directory));
    m_has_scratch = true;
  }
  return success();
}

Result<std::string> Workspace::new_directory() {
  TRY_STATUS(need_scratch_directory());
  std::string directory = join_path(settings.scratch_directory, unique_name());
  TRY_STATUS(create_private_directory(directory));
  return directory;
}

Result<Process> Workspace::process_for(const Job& job) const {
  const Words& words = job.words_to_start();
  Process process = {.path = facts.locate(words.front()),
                     .words = words,
                     .environment = job.environment,
                     .product = job.output};
  process.clean_up_orphaned = [this, temporary = temporary_directory()](
                                  const std::vector<int>& stopped, bool is_flagman_gone) {
    remove_nvccs_files(temporary, stopped);
    if (m_has_scratch && is_flagman_gone) {
      remove_tree(settings.scratch_directory);
    }
  };
  if (process.path.empty()) {
    return program_not_found("the compiler", words.front());
  }
  // GCC finds its own parts by looking its name up again, and would find the link to flagman.
  if (contains(variable("PATH"), "/.flagman/bin")) {
    process.words.front() = process.path;
  }
  Nesting nesting = settings.nesting;
  if (job.dialect == Dialect::nvcc && !facts.underlying(words.front()).through_flagman) {
    nesting.below_nvcc = true;
  }
  process.environment.merge(nesting.variables());
  process.environment.insert(settings.environment.begin(), settings.environment.end());
  return process;
}

Result<std::string> Workspace::query(Process process) {
  if (stopped_by != 0) {
    return fail("flagman was asked to stop");
  }
  process.capture = Capture::everything;
  Outcome outcome = TRY(run(process, signals));
  query_seconds += outcome.cpu_seconds;
  if (outcome.interrupted) {
    stopped_by = outcome.signal;
  }
  if (!outcome.succeeded()) {
    return fail("{} finds fault with the command or the source", file_name(process.path));
  }
  return std::move(outcome.output);
}

Status program_not_found(std::string_view what, const std::string& program) {
  std::string hint = contains(program, "/") ? "" : " on PATH";
  if (file_name(program) == "nvcc") {
    hint += "; load the CUDA module, or set CUDA_ROOT to the toolkit";
  }
  return fail_with(k_exit_not_found, formatted("cannot find {} {}{}", what, program, hint));
}

// nvcc 13.0 removes its temporary files on SIGINT alone. Their names hold its process id.
void remove_nvccs_files(const std::string& directory, const std::vector<int>& stopped) {
  for (const std::string& name : list_directory(directory)) {
    const auto is_its_maker = [&](int id) {
      return name.starts_with(formatted("tmpxft_{:08x}_", id));
    };
    if (name.starts_with("tmpxft_") && std::ranges::any_of(stopped, is_its_maker)) {
      remove_file(join_path(directory, name));
    }
  }
}

} // namespace flagman
