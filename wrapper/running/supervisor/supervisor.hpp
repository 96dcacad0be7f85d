// Runs the jobs of a final plan, each once those that it comes `after` have succeeded.
//
// The supervisor decides only what depends on the moment: when the memory budget has room, and
// whether a core is idle for nvcc's steps. It owns the output streams, and the end of every process
// that it starts.
#pragma once

#include "planning/plan/plan.hpp"
#include "running/chain/handover.hpp"
#include "running/supervisor/task_graph.hpp"
#include "running/supervisor/workspace.hpp"
#include "state/record.hpp"

namespace flagman {

class Supervisor {
public:
  struct Settings {
    Words rule_files;
    Capture capture = Capture::diagnostics;
    MemoryBudget memory;
    std::string journal; // where past needs for memory are found; may be empty
    std::string run;     // of the build tool
  };

  Supervisor(Settings settings, Workspace& workspace)
      : m_settings(std::move(settings)), m_workspace(workspace) {}

  // Output and exit status are as if the jobs ran in order and stopped at the first failure.
  Result<Outcome> run_plan(const Plan& plan);

  // Adds the final plan's decisions to the record, and what only the run could tell. A wait for
  // memory or for a node comes off its times.
  void complete(Record& record, const Plan& plan) const;

  // Faults of flagman's own that did not stop the compile.
  Words troubles;

private:
  struct JobState {
    const Job* job = nullptr;
    bool rewritten = false; // for nvcc, from another compiler's command
    std::string directory;  // of what is handed over; empty if nothing is
    double start = 0;
  };
  using NoteMemory = std::function<void(uint64_t bytes)>;

  Result<Outcome> run_in_budget(const Plan& plan);
  Result<Outcome> run_jobs(const Plan& plan, const NoteMemory& note_memory);
  Result<TaskWork> begin_job(JobState& state, const NoteMemory& note_memory);
  void take_back(const JobState& state, Outcome& outcome);
  Status end_job(const JobState& state, Outcome& outcome);

  Settings m_settings;
  Workspace& m_workspace;
  Record m_command;  // as in command_of(), if a job goes by its past runs
  MemoryNeed m_need; // likewise
  std::string m_node;
  Shortcut m_overlap = Shortcut::not_tried;
  Words m_notes;
  double m_seconds_before_start = 0;
  double m_seconds_after_end = 0;
};

} // namespace flagman
