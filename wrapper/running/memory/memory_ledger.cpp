#include "running/memory/memory_ledger.hpp"

#include "state/kept_files.hpp"
#include "support/process/cgroup.hpp"
#include "support/process/children.hpp"

#include <algorithm>
#include <cstring>

namespace flagman {
namespace {

using State = MemoryClaim::State;

constexpr double k_patience_seconds = 3;
constexpr double k_absent_seconds = 3;
constexpr double k_guard_seconds = 2;

static_assert(sizeof(MemoryClaim) <= SlotFile::k_slot_size);

} // namespace

bool may_start(const MemoryClaim& own, std::vector<MemoryClaim> others, double time) {
  uint64_t promised = 0;
  for (const MemoryClaim& other : others) {
    promised += other.state == State::running ? other.need : 0;
  }
  const auto fits = [&](const MemoryClaim& claim) {
    return promised == 0 || promised + claim.need <= claim.budget;
  };
  std::ranges::sort(others, {}, &MemoryClaim::since);
  for (const MemoryClaim& other : others) {
    const bool is_ahead = other.state == State::waiting && other.since < own.since &&
                          time - other.last_seen < k_absent_seconds;
    if (is_ahead && fits(other)) {
      promised += other.need; // it starts at its next look
    } else if (is_ahead && time - other.since > k_patience_seconds) {
      return false;
    }
  }
  return fits(own);
}

uint64_t budget_bytes(const MemoryBudget& budget, uint64_t resident) {
  if (budget.kind == MemoryBudget::Kind::fixed) {
    return budget.bytes;
  }
  // A tenth is left for the build tool, the user's shell and errors in the needs.
  return (memory_headroom(cgroup_directories("memory")) + resident) / 10 * 9;
}

Result<MemoryLedger> MemoryLedger::join(const MemoryBudget& budget) {
  return MemoryLedger(TRY(SlotFile::join(memory_ledger_path())), budget);
}

Status MemoryLedger::publish() const {
  return m_slots.write({reinterpret_cast<const char*>(&m_claim), sizeof m_claim});
}

// Returns the number of other claims.
Result<size_t> MemoryLedger::try_to_start() {
  std::vector<MemoryClaim> others;
  uint64_t resident = 0;
  for (const std::string& slot : TRY(m_slots.others())) {
    MemoryClaim& other = others.emplace_back();
    std::memcpy(&other, slot.data(), sizeof other);
    resident += other.resident;
  }
  m_claim.budget = budget_bytes(m_budget, resident);
  m_claim.last_seen = now();
  if (may_start(m_claim, others, m_claim.last_seen)) {
    m_claim.state = State::running;
  }
  TRY_STATUS(publish());
  return others.size();
}

Result<int> MemoryLedger::wait_for(uint64_t need, const HeldSignals& signals) {
  m_claim = {.state = State::waiting, .need = std::max<uint64_t>(need, 1), .since = now()};
  TRY_STATUS(publish());
  double last_look = now();
  while (true) {
    double pause = 0.002;
    // The guard's holder may have been stopped by its terminal, and must not stop other builds.
    if (m_slots.try_guard() || now() - last_look > k_guard_seconds) {
      last_look = now();
      Result<size_t> others = try_to_start();
      m_slots.release_guard();
      // Each look costs a call for every claim, so a long queue looks less often.
      pause = std::min(0.02 + (0.001 * static_cast<double>(TRY(std::move(others)))), 1.0);
    }
    if (m_claim.state == State::running) {
      return 0;
    }
    if (const int signal = sleep_unless_stopped(pause, signals)) {
      return signal;
    }
  }
}

void MemoryLedger::note_resident(uint64_t bytes) {
  if (bytes != m_claim.resident) {
    m_claim.resident = bytes;
    m_claim.need = std::max(m_claim.need, bytes);
    llvm::consumeError(publish());
  }
}

} // namespace flagman
