// The process between flagman and a program that it starts.
//
// SIGKILL gives flagman no chance to stop its compiler. The kernel can signal a child when its
// parent dies, but g++ then dies and leaves cc1plus running. A process group of the compiler's own
// would hide it from the terminal and from the build tool. So the program is the child of a keeper,
// which only waits, and ends all that is below it if flagman disappears.
#pragma once

#include "support/process/process.hpp"

#include <array>

namespace flagman {

class Keeper {
public:
  // Descriptors that the program gets in place of flagman's streams; -1 leaves a stream as it is.
  using Streams = std::array<int, 3>;

  // Returns when the program has started, or has failed to.
  Status start(const Process& process, const HeldSignals& signals, Streams streams);

  int id() const { return m_id; }
  int program_id() const { return m_program_id; }

  // Whether the program has ended. If so, `outcome` is told how, and what it cost.
  bool collect(Outcome& outcome) const;

private:
  int m_id = 0;
  int m_program_id = 0;
  File m_reports; // the keeper tells through this pipe how the program started, and how it ended
};

} // namespace flagman
