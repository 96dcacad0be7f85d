// Runs the jobs of a plan, each once those that it comes `after` have succeeded.
//
// The supervisor owns all that lasts as long as the jobs do: the scratch directory, the caches in
// front of the compilers, the share of the memory budget, the output streams, and the end of every
// process that was started.
#pragma once

#include "planning/plan/plan.hpp"
#include "running/chain/chain.hpp"
#include "running/shortcuts/nvcc_run.hpp"
#include "running/supervisor/task_graph.hpp"
#include "state/record.hpp"

namespace flagman {

class Supervisor {
public:
  struct Settings {
    std::string scratch_directory; // made only if something needs it
    Words chain;
    Words rule_files;
    VariableEdits environment; // for every child
    Nesting nesting;           // tells a flagman below a child that the command is taken care of
    Capture capture = Capture::diagnostics;
    Speedups speed;
    MemoryBudget memory;
    std::string journal; // where past needs for memory are found; may be empty
  };

  Supervisor(Settings settings, LiveFacts& facts, const HeldSignals& signals)
      : m_settings(std::move(settings)), m_facts(facts), m_signals(signals) {}
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  // Output and exit status are as if the jobs ran in order and stopped at the first failure.
  Result<Outcome> run_plan(const Plan& plan);

  // Runs no job, but takes the decisions of `speed` and notes them.
  Status foresee(const Plan& plan);

  // Adds what only the run could tell to the plan's record: the chain, the notes, and the host
  // compiler's command where that took nvcc's place. A wait for memory comes off its times.
  void complete(Record& record, const Plan& plan) const;

  // A digest of every preprocessor pass of an nvcc job.
  Result<std::string> digest_passes(const Job& job);

  // What happened that belongs in the record.
  Words chain_used;
  Words notes;
  // Faults of flagman's own that did not stop the compile.
  Words troubles;

private:
  // What is known of one job of the plan that is running.
  struct JobState {
    const Job* planned = nullptr;
    std::optional<Job> for_host; // if the host compiler has taken nvcc's place
    bool rewritten = false;      // for nvcc, from another compiler's command
    bool may_go_to_host = false;
    std::string directory; // for the files of a shortcut; empty if none is tried
    double query_cpu_seconds = 0;

    const Job& job() const { return for_host ? *for_host : *planned; }
  };
  using NoteMemory = std::function<void(uint64_t bytes)>;

  void prepare_states(const Plan& plan);
  Result<Outcome> run_jobs(const Plan& plan, const NoteMemory& note_memory);
  Result<std::optional<NvccRun>> nvcc_run_for(JobState& state);
  bool move_to_host(JobState& state, NvccRun& nvcc);
  Status need_scratch_directory();
  Result<Process> process_for(const Job& job, const Words& words) const;
  Result<std::string> write_cache_key(const ChainChoice& choice, const Job& job);
  // Returns the part of the chain that it has put there.
  Result<Words> put_chain_in_front(Process& process, const Job& job);
  Result<TaskWork> begin_job(JobState& state, const NoteMemory& note_memory);
  Status end_job(const JobState& state, Outcome& outcome);

  Settings m_settings;
  LiveFacts& m_facts;
  const HeldSignals& m_signals;
  std::vector<JobState> m_states;
  double m_seconds_before_start = 0;
  bool m_has_scratch = false;
  int m_stopped_by = 0; // a signal that arrived while a job was being prepared
};

} // namespace flagman
