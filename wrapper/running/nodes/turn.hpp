// One of a limited number of places, which all of a user's launches on this host share.
#pragma once

#include "running/supervisor/workspace.hpp"
#include "support/process/slot_file.hpp"

namespace flagman {

class Turn {
public:
  // Waits for one of the `count` places of that kind, or until the workspace has been stopped. If
  // their file cannot be used, there is no limit.
  Turn(std::string_view kind, size_t count, Workspace& workspace);

private:
  std::optional<SlotFile> m_place;
};

} // namespace flagman
