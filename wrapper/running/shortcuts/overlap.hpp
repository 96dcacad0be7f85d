// Runs nvcc's steps for one object side by side, on cores that would otherwise be idle.
//
// Every step runs with the line, the shell and the variables that nvcc would give it, with one
// exception. cicc reads a module id that cudafe++ writes, so it is first tried with an id of its
// own making. The trial counts only if the two ids turn out equal. Otherwise cicc runs again as
// listed.
#pragma once

#include "running/shortcuts/nvcc_run.hpp"
#include "running/supervisor/task_graph.hpp"
#include "support/process/jobserver.hpp"

namespace flagman {

// The cores that a compile may take beyond its own.
class SpareCores {
public:
  // Fails, with the reason, unless there is a second core now. It is then kept for this compile.
  Status claim_second();
  // As TaskLimits::allow.
  bool allow(size_t count);

private:
  Jobserver m_jobserver;
  size_t m_most = 1;    // the usable cores that were idle at the start
  size_t m_granted = 1; // for processes that run, or are about to
};

// The job's steps. The failure says why they cannot run side by side, however idle the machine.
Result<const NvccSteps*> steps_to_overlap(NvccRun& nvcc);

struct OverlapResult {
  Outcome outcome;
  bool repeated_a_step = false;
};

// The failure says why plain nvcc has to do the job. `note_memory` is as in TaskLimits.
Result<OverlapResult> run_overlapped(NvccRun& nvcc,
                                     const std::function<void(uint64_t)>& note_memory);

} // namespace flagman
