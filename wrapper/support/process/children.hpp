// The programs that flagman has running at one time: their output, their memory and their end.
#pragma once

#include "support/process/keeper.hpp"

#include <list>

namespace flagman {

// The caller tells its children apart by tags of its own choice.
class Children {
public:
  struct Ended {
    size_t tag = 0;
    Outcome outcome;
  };

  explicit Children(const HeldSignals& signals) : m_signals(signals) {}
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;
  // Stops those that still run.
  ~Children();

  Status start(size_t tag, const Process& process);
  size_t size() const { return m_running.size(); }

  // The next child to end. Nothing if there was only output to pass on, or after a moment. Once a
  // signal has asked flagman to stop, it is passed on to all, and each ends as interrupted.
  std::optional<Ended> wait();

  // Ends a child and every process below it.
  Outcome stop(size_t tag);
  // Shows what a child's Capture::held has kept back, and from now on all that it writes.
  void show_output(size_t tag);

  // What all processes below flagman held together when they were last looked at, in bytes.
  uint64_t memory() const { return m_memory; }

private:
  struct Child {
    // If no channel can be had, the child keeps flagman's streams.
    void open_channel(size_t columns);
    // Moves what it has written so far into `outcome`, and shows it unless it is held.
    void drain();

    size_t tag = 0;
    Capture capture = Capture::nothing;
    File reader;
    // This stays open. The child's end is what counts, not the stream's: a cache's server may
    // inherit the stream and outlive the build.
    File writer;
    Keeper keeper;
    Outcome outcome;
    double deadline = 0; // 0 for none
    bool has_ended = false;
  };
  using Position = std::list<Child>::iterator;

  void sleep_until_event();
  void end_tree(Child& child, int signal);
  Ended take(Position child);

  const HeldSignals& m_signals;
  std::list<Child> m_running;
  double m_next_sample = 0;
  uint64_t m_memory = 0;
  uint64_t m_peak_memory = 0;
};

// As after `> log 2>&1`, on a terminal and under Ninja.
bool streams_lead_to_one_place();
// 0 unless it is a terminal.
size_t columns_of_error_stream();

// Shows the output that was held back, if any.
void show_held_output(Outcome& outcome);

// Waits, unless a signal asks flagman to stop. Returns that signal, or 0.
int sleep_unless_stopped(double seconds, const HeldSignals& signals);

} // namespace flagman
