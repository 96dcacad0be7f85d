// Runs processes side by side, with the result of running them one after another.
//
// The tasks are listed in an order in which they could run one at a time. Their output appears in
// that order, and the first in that order to fail decides the outcome: earlier tasks run on, and
// later ones are stopped and never heard.
#pragma once

#include "support/process/process.hpp"

#include <variant>

namespace flagman {

// Asks to be begun again in a moment. Only for a task that will begin once all others have ended.
struct NotYet {};

// The process that a task runs, or its outcome at once if it needs none.
using TaskWork = std::variant<Process, Outcome, NotYet>;

struct Task {
  std::vector<size_t> after; // earlier tasks that have to succeed first
  std::function<Result<TaskWork>()> begin;
  // Optional. It is also called for a task that failed or was stopped, and may change the outcome.
  std::function<Status(Outcome& outcome)> end;
  // Set for a guess, whose result a later task may use. A guess is not heard, cannot fail the
  // graph, and is stopped once this says that it is of no use.
  std::function<bool()> is_moot;
};

struct TaskLimits {
  // Whether so many processes may run at a time; without it, only one.
  std::function<bool(size_t count)> allow;
  // Optional. It is told how many do run, so that it can give back what it has borrowed.
  std::function<void(size_t count)> note_running;
  // Optional. It is told from time to time how many bytes the processes hold.
  std::function<void(uint64_t bytes)> note_memory;
};

// CPU times add up, and the output is that of all tasks that were heard.
Result<Outcome> run_tasks(std::span<const Task> tasks, const TaskLimits& limits,
                          const HeldSignals& signals);

} // namespace flagman
