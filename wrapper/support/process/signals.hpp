// Signals that would end flagman before it has cleaned up.
#pragma once

#include "support/files.hpp"

#include <csignal>

namespace flagman {

// Holds signals back while it lives, so that they can be read and passed on instead. Those that
// a failed write raises are discarded: the write's error says the same.
class HeldSignals {
public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  // Readable when a signal has arrived or a child has ended.
  int descriptor() const { return m_queue.descriptor(); }
  // The next waiting signal that asks flagman to stop, or 0.
  int take_stop() const;
  // Gives a new child the signal state that flagman started with. Safe after vfork.
  void restore_in_child() const;

private:
  sigset_t m_original_mask{};
  bool m_ignored_children = false;
  File m_queue;
};

// Ends this process by `signal`, so that its parent sees what it would have seen of the compiler.
[[noreturn]] void die_by_signal(int signal);

} // namespace flagman
