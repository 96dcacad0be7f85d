// The two ways to be faster than nvcc, each with the note that says which way a file went and why.
#pragma once

#include "planning/nvcc/steps.hpp"
#include "running/memory/memory_need.hpp"
#include "running/supervisor/workspace.hpp"

namespace flagman {

// Whether the job is nvcc's compile of one CUDA source to an object.
bool is_nvcc_compile(const Job& job);

// What the two ways share: the job that they stand in for, and its steps.
class NvccRun {
public:
  // `nvcc` is the process that plain nvcc would be. `directory` exists and is this run's alone.
  NvccRun(const Job& job, Process nvcc, std::string directory, Workspace& workspace)
      : job(job), directory(std::move(directory)), workspace(workspace), m_nvcc(std::move(nvcc)) {}
  // In a new directory.
  static Result<NvccRun> of(const Job& job, Workspace& workspace);

  // Fails, with the reason, if the job can be seen to need plain nvcc without running anything.
  Status check() const;
  // Asks nvcc, once. The steps' temporary files lie in `directory`.
  Result<const NvccSteps*> steps();

  // A process in the environment that nvcc would have.
  Process process_for(Words words) const;

  const Job& job;
  const std::string directory;
  Workspace& workspace;

private:
  Process m_nvcc;
  std::optional<NvccSteps> m_steps;
};

// Makes the job the host compiler's, unless the file has to stay with nvcc.
Status plan_host_only(Job& job, Workspace& workspace, Words& notes);
// Marks the job for overlapping steps, unless it needs plain nvcc. A launch asks nvcc for them only
// when the job starts, but one that `only_explains` does so now.
Status plan_overlap(Job& job, bool only_explains, Workspace& workspace, Words& notes);

struct OverlapResult {
  Shortcut overlap = Shortcut::refused;
  std::string note;
  std::optional<Outcome> outcome; // of nvcc's steps; nothing if plain nvcc has to run
};
// `note_memory` is as in TaskLimits.
OverlapResult try_overlap(NvccRun& nvcc, CompileLength length,
                          const std::function<void(uint64_t)>& note_memory);

} // namespace flagman
