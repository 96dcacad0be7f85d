// Runs the jobs of a plan, one after another.
#pragma once

#include "launch/chain.hpp"
#include "launch/nesting.hpp"
#include "launch/plan.hpp"
#include "support/process.hpp"

namespace flagman {

// Where nvcc and flagman put temporary files.
std::string temporary_directory();

// Owns the scratch directory, which exists only if something needs it.
class Runner {
public:
  struct Settings {
    std::string scratch_directory;
    Words chain;
    Words rule_files;
    Nesting nesting;           // for the children
    VariableEdits environment; // likewise
    Capture capture = Capture::diagnostics;
  };

  Runner(Settings settings, LiveFacts& facts, const HeldSignals& signals)
      : m_settings(std::move(settings)), m_facts(facts), m_signals(signals) {}
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  // Stops at the first job that fails. Times add up, and the memory is the largest.
  Result<Outcome> run_plan(const Plan& plan);

  // A digest of every preprocessor pass of an nvcc job.
  Result<std::string> digest_passes(const Job& job);

  // What happened that belongs in the record.
  Words chain_used;
  Words notes;
  // Faults of flagman's own that did not stop the compile.
  Words troubles;

private:
  Status need_scratch_directory();
  Result<Process> process_for(const Job& job, const Words& words) const;
  Result<std::string> write_cache_key(const ChainChoice& choice, const Job& job);
  Status put_chain_in_front(Process& process, const Job& job);
  Result<Outcome> run_job(const Job& job, bool rewritten);

  Settings m_settings;
  LiveFacts& m_facts;
  const HeldSignals& m_signals;
  bool m_has_scratch = false;
  int m_stopped_by = 0; // a signal that arrived while a job was being prepared
};

} // namespace flagman
