#include "running/shortcuts/spare_cores.hpp"

#include "support/system.hpp"

namespace flagman {
namespace {

// A look may take a twentieth of a second.
constexpr double k_seconds_between_looks = 0.25;

} // namespace

Status SpareCores::check() const {
  if (const std::string tool = m_slots.serial_tool(); !tool.empty()) {
    return fail("{} runs one job at a time; give it a higher -j", tool);
  }
  return m_usable < 2 ? fail("no second core is idle") : success();
}

size_t SpareCores::cores_within_reach(size_t busy) {
  if (now() > m_last_look + k_seconds_between_looks) {
    m_within_reach = m_ends_last ? m_usable : std::min(m_usable, busy + idle_usable_cores());
    m_last_look = now();
  }
  return m_within_reach;
}

bool SpareCores::allow(size_t processes) {
  if (processes > m_processes) {
    const size_t wanted = processes + m_more_threads;
    // The threads of ptxas take all that is idle, and do not all stay busy. So one more may share.
    const size_t sharing = m_more_threads > 0 ? 1 : 0;
    if (m_slots.hold(wanted - 1) < wanted - 1) {
      m_hindrance = "the build had no job slot to spare";
      return false;
    }
    if (wanted > cores_within_reach(wanted - 1) + sharing) {
      m_hindrance = "no second core was idle";
      return false;
    }
    m_processes = processes;
  }
  m_starting = processes;
  return true;
}

void SpareCores::note_running(size_t processes) {
  m_processes = std::max<size_t>(processes, 1);
  m_was_parallel = m_was_parallel || in_use() > 1;
  m_slots.hold(in_use() - 1);
}

bool SpareCores::has_room_for(size_t cores) {
  return cores_within_reach(m_starting - 1 + m_more_threads) >= cores &&
         m_slots.hold(std::max(cores, in_use()) - 1) >= cores - 1;
}

size_t SpareCores::take_threads(size_t least, size_t most) {
  m_processes = m_starting; // the cores of steps that have just ended are free for this
  const size_t used = in_use();
  const size_t idle = std::max(cores_within_reach(used - 1), used) - used;
  const size_t wanted = std::min(idle, most - 1);
  const size_t slots = std::max(m_slots.hold(used + wanted), used - 1) - (used - 1);
  // Unless there is only one slot, the last is left for the host compiler.
  const size_t more = std::min(wanted, slots > 1 ? slots - 1 : slots);
  if (more + 1 < least) {
    return 1;
  }
  m_more_threads += more;
  return more + 1;
}

} // namespace flagman
