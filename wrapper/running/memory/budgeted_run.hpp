// Runs a command once the memory budget has room for it, and again if it is killed for memory.
#pragma once

#include "running/memory/memory_need.hpp"
#include "support/process/process.hpp"

namespace flagman {

// Whether the compiler, or one of its passes, was ended by SIGKILL from outside flagman. That is
// how the kernel kills for memory, and how the watchdogs of login nodes do.
bool was_killed(const Outcome& outcome);

class BudgetedRun {
public:
  // Runs the command. While it does, it tells `note_memory` what its processes hold.
  using Attempt = std::function<Result<Outcome>(const std::function<void(uint64_t)>& note_memory)>;

  // `command` is as for memory_need().
  Result<Outcome> run(const MemoryBudget& budget, const Record& command, const std::string& journal,
                      const Attempt& attempt, const HeldSignals& signals);

  double seconds_before_start = 0; // of the attempt that counts
  Words notes;
  Words troubles;
};

// "300 MiB, as recorded" or "384 MiB, by estimate".
std::string need_text(const MemoryNeed& need);

} // namespace flagman
