#include "running/memory/budgeted_run.hpp"

#include "running/memory/memory_ledger.hpp"
#include "support/console.hpp"
#include "support/process/cgroup.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

// What each driver prints when one of its passes dies by SIGKILL.
constexpr auto k_signs_of_a_kill = std::to_array<std::string_view>({
    "Killed signal terminated program",  // GCC
    "internal compiler error: Killed",   // GCC 5
    "terminated with signal 9",          // a linker under GCC
    "unable to execute command: Killed", // Clang, hipcc and icpx
    "died due to signal 9",              // nvcc
    "terminated by kill signal",         // ifort and ifx
});

} // namespace

bool was_killed(const Outcome& outcome) {
  if (outcome.succeeded() || outcome.interrupted) {
    return false;
  }
  const auto is_in_output = [&](std::string_view sign) { return contains(outcome.output, sign); };
  return outcome.signal == SIGKILL || outcome.exit_status == 128 + SIGKILL ||
         std::ranges::any_of(k_signs_of_a_kill, is_in_output);
}

std::string need_text(const MemoryNeed& need) {
  return formatted("{}, {}", size_text(need.bytes),
                   need.is_estimate ? "by estimate" : "as recorded");
}

Result<Outcome> BudgetedRun::run(const MemoryBudget& budget, const Record& command,
                                 const std::string& journal, const Attempt& attempt,
                                 const HeldSignals& signals) {
  const double start = now();
  const auto go_without_budget = [&](Status failure) {
    troubles.push_back(take_failure(std::move(failure)).message +
                       "; this command ran outside the memory budget");
    return attempt({});
  };
  Result<MemoryLedger> ledger = MemoryLedger::join(budget);
  if (!ledger) {
    return go_without_budget(ledger.takeError());
  }
  const auto wait_and_attempt = [&](uint64_t bytes) -> Result<Outcome> {
    Result<int> signal = ledger->wait_for(bytes, signals);
    seconds_before_start = now() - start;
    if (!signal) {
      return go_without_budget(signal.takeError());
    }
    if (*signal != 0) {
      return Outcome{.signal = *signal, .interrupted = true};
    }
    return attempt([&](uint64_t resident) { ledger->note_resident(resident); });
  };

  const MemoryNeed need = memory_need(command, journal);
  const uint64_t kills_before = memory_kills();
  Outcome outcome = TRY(wait_and_attempt(need.bytes));
  notes.push_back(formatted("memory: it needs {}, and waited {:.1f} s for its share of {}",
                            need_text(need), seconds_before_start, size_text(ledger->budget())));
  // Standard input cannot be read a second time.
  if (!was_killed(outcome) || has(command.sources, "-")) {
    return outcome;
  }
  const std::string_view cause = memory_kills() > kills_before
                                     ? "the kernel killed the compiler for lack of memory"
                                     : "the compiler was killed, perhaps for its memory";
  report_note(formatted("{}; trying once more, alone", cause));
  notes.push_back(formatted("memory: {}, so it ran once more, alone", cause));
  return wait_and_attempt(k_alone);
}

} // namespace flagman
