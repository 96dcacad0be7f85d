// The way from a child's output streams to flagman, which keeps what comes and may show it.
#pragma once

#include "support/process/keeper.hpp"

namespace flagman {

class OutputChannel {
public:
  // If no channel can be had, the child keeps flagman's streams.
  explicit OutputChannel(Capture capture);

  Keeper::Streams streams() const;
  // Readable when the child has written; -1 without a channel.
  int descriptor() const { return m_reader.descriptor(); }

  // Moves what the child has written so far into `outcome`, and shows it unless it is held.
  void drain(Outcome& outcome);
  // Shows what was held, and from now on all that comes.
  void release(Outcome& outcome);

private:
  void open_terminal();

  Capture m_capture;
  File m_reader;
  // This stays open. The child's end is what counts, not the stream's: a cache's server may inherit
  // the stream and outlive the build.
  File m_writer;
  File m_no_input;
};

// Shows the output that was held back, if any.
void show_held_output(Outcome& outcome);

} // namespace flagman
