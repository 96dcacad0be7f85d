// The cores that one compile may take beyond its own. Each has to be idle, and within -j.
//
// The question is asked anew for each step, since the longest file starts in a busy build and ends
// in an idle one.
#pragma once

#include "support/process/cores.hpp"
#include "support/process/job_slots.hpp"

namespace flagman {

class SpareCores {
public:
  // A file that the whole build will wait for need not wait for a core to be idle.
  explicit SpareCores(bool ends_last) : m_ends_last(ends_last) {}

  // Fails, with the reason, if there will never be a second core.
  Status check() const;

  // As in TaskLimits.
  bool allow(size_t processes);
  void note_running(size_t processes);

  // Whether so many could be in use now, for a process that has just been allowed.
  bool has_room_for(size_t cores);

  // For a process that has just been allowed: as many threads as can be had up to `most`, or 1 if
  // that is fewer than `least`.
  size_t take_threads(size_t least, size_t most);
  void give_back_threads(size_t threads) { m_more_threads -= threads - 1; }

  // Why no two things have run at once; empty if they have.
  std::string_view hindrance() const { return m_was_parallel ? "" : m_hindrance; }

private:
  size_t in_use() const { return m_processes + m_more_threads; }
  // Those in use and those that are idle, while `busy` are in use.
  size_t cores_within_reach(size_t busy);

  const bool m_ends_last;
  const size_t m_usable = usable_cores();
  JobSlots m_slots;
  size_t m_processes = 1;    // that run, or are about to
  size_t m_starting = 1;     // the count that was last allowed
  size_t m_more_threads = 0; // beyond the first of each
  size_t m_within_reach = 1;
  double m_last_look = 0;
  bool m_was_parallel = false;
  std::string_view m_hindrance = "no step was ready in time";
};

} // namespace flagman
