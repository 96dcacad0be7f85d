// One of a limited number of places, which the launches of one build get in the order they came.
#pragma once

#include "running/supervisor/workspace.hpp"
#include "support/process/slot_file.hpp"

namespace flagman {

class Turn {
public:
  // Waits for one of the `count` places of that kind, or until the workspace has been stopped.
  // Each `run` of a build tool has its own, so one that is suspended holds up no other. If their
  // file cannot be used, there is no limit.
  Turn(std::string_view kind, std::string_view run, size_t count, Workspace& workspace);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

private:
  std::optional<SlotFile> m_place;
};

} // namespace flagman
