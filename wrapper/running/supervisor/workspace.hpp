// What all the processes of one launch share: its scratch directory, their variables, its signals.
#pragma once

#include "state/live_facts.hpp"
#include "support/process/process.hpp"

namespace flagman {

class Workspace {
public:
  struct Settings {
    std::string scratch_directory; // made only if something needs it
    VariableEdits environment;     // for every child
    Nesting nesting; // tells a flagman below a child that the command is taken care of
  };

  Workspace(Settings settings, LiveFacts& facts, const HeldSignals& signals)
      : settings(std::move(settings)), facts(facts), signals(signals) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  Status need_scratch_directory();
  bool has_scratch_directory() const { return m_has_scratch; }
  // An empty directory within it.
  Result<std::string> new_directory();

  // The job's compiler, without its chain.
  Result<Process> process_for(const Job& job) const;
  // Runs it in silence, and gives what it printed. Fails unless it succeeds.
  Result<std::string> query(Process process);

  const Settings settings;
  LiveFacts& facts;
  const HeldSignals& signals;
  double query_seconds = 0; // of CPU time, and not yet charged to a job
  int stopped_by = 0;       // a signal that arrived during a query

private:
  bool m_has_scratch = false;
};

// The failure for a `program` that is not there. `what` says which kind it is.
Status program_not_found(std::string_view what, const std::string& program);

// Removes the temporary files in `directory` of any nvcc among the `stopped` processes.
void remove_nvccs_files(const std::string& directory, const std::vector<int>& stopped);

} // namespace flagman
