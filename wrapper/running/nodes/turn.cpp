#include "running/nodes/turn.hpp"

#include "state/kept_files.hpp"
#include "support/process/children.hpp"

namespace flagman {

Turn::Turn(std::string_view kind, size_t count, Workspace& workspace)
    : m_place(optional_of(SlotFile::join(formatted("{}-{}", memory_ledger_path(), kind)))) {
  constexpr double k_pause_seconds = 0.05;
  while (m_place && workspace.stopped_by == 0 && !m_place->move_among_first(count)) {
    workspace.stopped_by = sleep_unless_stopped(k_pause_seconds, workspace.signals);
  }
}

} // namespace flagman
