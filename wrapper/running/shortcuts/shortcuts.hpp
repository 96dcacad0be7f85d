// The two ways to be faster than nvcc, each with the note that says which way a file went and why.
#pragma once

#include "planning/nvcc/steps.hpp"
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
// once it has found a second core, but one that `only_explains` does so now.
Status plan_overlap(Job& job, bool only_explains, Workspace& workspace, Words& notes);

// The outcome of nvcc's steps, unless plain nvcc has to run. `note_memory` is as in TaskLimits.
std::optional<Outcome> try_overlap(NvccRun& nvcc, const std::function<void(uint64_t)>& note_memory);
// A chain has to see nvcc's own command, so the steps can overlap only behind it. ccache starts a
// compile that it lacks through CCACHE_PREFIX, and this makes that another flagman.
void overlap_behind_chain(const Job& job, const std::string& directory, Process& process);

// What came of either of the two. It is left in the run's directory.
struct OverlapReport {
  Shortcut overlap = Shortcut::not_tried;
  std::string note;
};
OverlapReport overlap_report(const std::string& directory);

// Whether this flagman is the one behind ccache. `words` start with the compiler.
bool is_behind_chain(const Words& words);
// Its whole work. It ends as nvcc would.
Result<int> run_behind_chain(const Words& words, LiveFacts& facts);

} // namespace flagman
