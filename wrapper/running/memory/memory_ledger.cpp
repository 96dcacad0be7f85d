#include "running/memory/memory_ledger.hpp"

#include "state/kept_files.hpp"
#include "support/console.hpp"
#include "support/process/cgroup.hpp"
#include "support/process/children.hpp"
#include "support/process/process_tree.hpp"
#include "support/process/slurm_job.hpp"

#include <algorithm>
#include <cstring>

namespace flagman {
namespace {

using State = MemoryClaim::State;

constexpr double k_patience_seconds = 3;
constexpr double k_absent_seconds = 3;
constexpr double k_guard_seconds = 2;
constexpr double k_silent_seconds = 10;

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

std::string reason_for_wait(const MemoryClaim& own, std::span<const MemoryClaim> others) {
  size_t running = 0;
  uint64_t promised = 0;
  std::string suspended;
  for (const MemoryClaim& other : others) {
    if (other.state == State::running) {
      ++running;
      promised += std::min(other.need, own.budget);
      if (is_suspended(static_cast<int>(other.process))) {
        suspended = formatted("; process {} is suspended, and keeps its share", other.process);
      }
    }
  }
  return formatted("it needs {} of {}, and {} is promised to {}{}",
                   own.need == k_alone ? "all" : size_text(own.need), size_text(own.budget),
                   size_text(promised), counted(running, "other command"), suspended);
}

uint64_t budget_bytes(const MemoryBudget& budget, uint64_t resident) {
  if (budget.kind == MemoryBudget::Kind::fixed) {
    return budget.bytes;
  }
  const uint64_t free = memory_headroom(cgroup_directories("memory")) + resident;
  // A tenth is left for the build tool, the user's shell and errors in the needs.
  return std::min(free, memory_of_slurm_job().value_or(free)) / 10 * 9;
}

Result<MemoryLedger> MemoryLedger::join(const MemoryBudget& budget) {
  return MemoryLedger(TRY(SlotFile::join(memory_ledger_path())), budget);
}

Status MemoryLedger::publish() const {
  return m_slots.write({reinterpret_cast<const char*>(&m_claim), sizeof m_claim});
}

// Returns the other claims.
Result<std::vector<MemoryClaim>> MemoryLedger::try_to_start() {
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
  return others;
}

Result<int> MemoryLedger::wait_for(uint64_t need, std::string_view file,
                                   const HeldSignals& signals) {
  m_claim = {.state = State::waiting,
             .need = std::max<uint64_t>(need, 1),
             .since = now(),
             .process = static_cast<uint64_t>(process_id())};
  TRY_STATUS(publish());
  double last_look = now();
  bool has_spoken = false;
  while (true) {
    double pause = 0.002;
    // The guard's holder may have been stopped by its terminal, and must not stop other builds.
    if (m_slots.try_guard() || now() - last_look > k_guard_seconds) {
      last_look = now();
      Result<std::vector<MemoryClaim>> looked = try_to_start();
      m_slots.release_guard();
      const std::vector<MemoryClaim> others = TRY(std::move(looked));
      // Each look costs a call for every claim, so a long queue looks less often.
      pause = std::min(0.02 + (0.001 * static_cast<double>(others.size())), 1.0);
      const bool is_long =
          m_claim.state == State::waiting && now() > m_claim.since + k_silent_seconds;
      if (is_long && !std::exchange(has_spoken, true)) {
        report_note(formatted("{} waits for memory: {}", file, reason_for_wait(m_claim, others)));
      }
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
