#include "running/shortcuts/forecast.hpp"

#include "running/memory/budgeted_run.hpp"
#include "running/memory/memory_ledger.hpp"
#include "support/paths.hpp"

namespace flagman {

Status add_speed_forecast(Record& record, const Plan& plan, const Policy& policy,
                          const Words& chain, const std::string& journal, LiveFacts& facts) {
  if (policy.memory.kind != MemoryBudget::Kind::none) {
    record.notes.push_back(
        formatted("memory: it needs {}, and would wait for its share of {}",
                  need_text(memory_need(command_of(plan, record.directory), journal)),
                  size_text(budget_bytes(policy.memory))));
  }
  const std::string scratch = new_scratch_path(record.directory);
  const HeldSignals signals;
  Supervisor supervisor({.scratch_directory = scratch,
                         .chain = chain,
                         .nesting = {.depth = 1},
                         .speed = policy.speed},
                        facts, signals);
  TRY_STATUS(supervisor.foresee(plan));
  supervisor.complete(record, plan);
  return success();
}

} // namespace flagman
