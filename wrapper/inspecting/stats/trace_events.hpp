// A build's commands for a viewer of traces.
#pragma once

#include "inspecting/stats/timeline.hpp"

namespace flagman {

// In the Trace Event format, which Perfetto reads. Each host is a process, and each job slot a
// thread.
std::string trace_of(std::vector<Cost> costs);

} // namespace flagman
