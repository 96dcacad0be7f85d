#include "inspecting/bisect/shell.hpp"

#include "support/files.hpp"
#include "support/process/children.hpp"
#include "support/secrets.hpp"

#include <llvm/ADT/ScopeExit.h>

#include <array>

namespace flagman {
namespace {

constexpr int k_signal_status = 128;
// A batch system signals the processes of a job one by one, so flagman's turn may be yet to come.
constexpr double k_signal_lag_seconds = 0.2;

Process process_for(const ShellCommand& command) {
  return {.path = "/bin/sh",
          .words = {"sh", "-c", R"(exec /bin/sh -c "$1" </dev/null >>"$2" 2>&1)", "sh",
                    command.line, command.log},
          .environment = command.environment};
}

Status interruption(int signal) {
  return fail_with(k_signal_status + signal, formatted("stopped by signal {}", signal));
}

// A build prints its commands, and a compiler may quote a macro's value.
void mask_log(const std::string& log) {
  const std::string text = read_file_or_empty(log);
  if (const std::string shown = masked(text); shown != text) {
    llvm::consumeError(replace_file(log, shown));
  }
}

} // namespace

Result<ShellOutcome> run_in_shell(const ShellCommand& command, double time_limit,
                                  const HeldSignals& signals) {
  const auto at_the_end = llvm::make_scope_exit([&] { mask_log(command.log); });
  Children children(signals);
  TRY_STATUS(children.start(0, process_for(command)));
  const double deadline = now() + time_limit;
  std::optional<Children::Ended> ended;
  while (!ended) {
    // Process::time_limit would kill outright, and srun must get the chance to cancel its step.
    if (time_limit > 0 && now() > deadline) {
      return ShellOutcome{k_signal_status + children.stop(0).signal, true};
    }
    ended = children.wait();
  }
  const Outcome& outcome = ended->outcome;
  if (outcome.interrupted) {
    return interruption(outcome.signal);
  }
  // What ends flagman ends the command too, and is no verdict on it.
  const int status = outcome.signal != 0 ? k_signal_status + outcome.signal : outcome.exit_status;
  const bool was_ended =
      has(std::array{SIGHUP, SIGINT, SIGTERM, SIGKILL}, status - k_signal_status);
  if (const int signal = sleep_unless_stopped(was_ended ? k_signal_lag_seconds : 0, signals)) {
    return interruption(signal);
  }
  return ShellOutcome{status};
}

Status run_side_by_side(std::span<const ShellCommand> commands, size_t at_once,
                        const HeldSignals& signals) {
  Children children(signals);
  size_t next = 0;
  while (next < commands.size() || children.size() > 0) {
    if (next < commands.size() && children.size() < at_once) {
      llvm::consumeError(children.start(next, process_for(commands[next])));
      ++next;
    } else if (const std::optional<Children::Ended> ended = children.wait();
               ended && ended->outcome.interrupted) {
      return interruption(ended->outcome.signal);
    }
  }
  return success();
}

} // namespace flagman
