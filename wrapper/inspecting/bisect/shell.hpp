// Command lines that the shell runs, with their output in a file: a user's test, or a whole build.
#pragma once

#include "support/process/process.hpp"

namespace flagman {

struct ShellCommand {
  std::string line;
  std::string log; // both output streams are appended to this file, and there is no input
  VariableEdits environment;
};

struct ShellOutcome {
  int exit_status = 0; // after a signal, 128 plus its number, as in the shell
  bool timed_out = false;
};

// A signal that asks flagman to stop makes these fail, with that same kind of exit status.
// `time_limit` is in seconds, or 0 for none.
Result<ShellOutcome> run_in_shell(const ShellCommand& command, double time_limit,
                                  const HeldSignals& signals);
// For commands whose own failures do not matter.
Status run_side_by_side(std::span<const ShellCommand> commands, size_t at_once,
                        const HeldSignals& signals);

// Whether such a failure came from a signal.
inline bool is_interruption(const Failure& failure) {
  return failure.exit_status > k_exit_not_found;
}

} // namespace flagman
