// Runs a recorded command again under further rules, with all that it writes sent to scratch.
//
// The command goes through flagman as it did in the build, so what is tried is the very rule that
// the user is then given.
#pragma once

#include "inspecting/workbench/build_graph.hpp"
#include "inspecting/workbench/build_tool.hpp"
#include "inspecting/workbench/trial.hpp"

namespace flagman {

class Rehearsals {
public:
  explicit Rehearsals(const BuildTool& tool);
  Rehearsals(const Rehearsals&) = delete;
  Rehearsals& operator=(const Rehearsals&) = delete;
  ~Rehearsals();

  // The record of the run, with all that it printed, even if it succeeded. Its output is the file
  // in scratch. A link takes each of `stand_ins` in place of the object that is its key, and so
  // does a copy of each archive that holds such an object. `more` is added to the command.
  Result<Record> run(const Record& command, const std::string& rules,
                     const Variables& stand_ins = {}, const Words& more = {});
  // Frees the space of all runs so far.
  void clear() const { remove_tree(m_scratch); }
  // Fails if flagman is asked to stop meanwhile.
  Result<Outcome> run_process(const Process& process) const;

private:
  Result<Record> run_once(const Record& command, const Words& words, const std::string& folder);
  Status put_in_stand_ins(const Record& link, Command& command, const Variables& stand_ins,
                          const std::string& folder) const;

  const BuildTool& m_tool;
  std::string m_scratch;
  size_t m_runs = 0;
  HeldSignals m_signals;
};

// One that cannot be sent to scratch; empty if the command has none.
std::string option_that_writes_in_place(const Record& command);

Command parse_asked(const Record& record);
// The command with only one of its sources, which is to be compiled without a link.
Record part_for(const Record& command, size_t source);

} // namespace flagman
