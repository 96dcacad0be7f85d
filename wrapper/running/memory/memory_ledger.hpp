// The account of the memory that one user's compiles and links on this host have been promised.
//
// There is no daemon. Each launch under a budget has a slot in one shared file, where it states its
// claim, and decides for itself when it may start. A launch that dies loses its slot.
#pragma once

#include "planning/config/speed.hpp"
#include "support/process/signals.hpp"
#include "support/process/slot_file.hpp"

namespace flagman {

// The stored form of a slot. Sizes are in bytes, and times in seconds since the epoch.
struct MemoryClaim {
  // NOLINTNEXTLINE(performance-enum-size): a stored slot must have no padding
  enum class State : uint64_t { none, waiting, running };

  State state = State::none;
  uint64_t need = 0;
  uint64_t resident = 0; // what it holds now
  uint64_t budget = 0;   // two builds may have different ones
  double since = 0;      // when it began to wait
  double last_seen = 0;  // a launch that its terminal has stopped must not hold up the queue
  uint64_t process = 0;
};

// A need that fits beside nothing.
constexpr uint64_t k_alone = uint64_t{1} << 52;

// A claim starts when it fits its budget, or when nothing else runs. It may pass an older one that
// does not fit yet, but only in the first seconds of that one's wait.
bool may_start(const MemoryClaim& own, std::vector<MemoryClaim> others, double time);

std::string reason_for_wait(const MemoryClaim& own, std::span<const MemoryClaim> others);

// The bytes that a budget stands for. `resident` is what the running jobs already hold.
uint64_t budget_bytes(const MemoryBudget& budget, uint64_t resident = 0);

class MemoryLedger {
public:
  static Result<MemoryLedger> join(const MemoryBudget& budget);

  // Gives up any earlier share, and returns once this one is granted: 0, or else the signal that
  // asked flagman to stop. If that takes long, it says what `file` is waiting for.
  Result<int> wait_for(uint64_t need, std::string_view file, const HeldSignals& signals);
  // A job that has outgrown its share gets a larger one, so that no more start beside it.
  void note_resident(uint64_t bytes);

  uint64_t budget() const { return m_claim.budget; }

private:
  MemoryLedger(SlotFile slots, const MemoryBudget& budget)
      : m_slots(std::move(slots)), m_budget(budget) {}

  Status publish() const;
  Result<std::vector<MemoryClaim>> try_to_start();

  SlotFile m_slots;
  MemoryBudget m_budget;
  MemoryClaim m_claim;
};

} // namespace flagman
