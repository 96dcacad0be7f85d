// A build's commands in the Trace Event format, which Perfetto reads.
#pragma once

#include "inspecting/stats/timeline.hpp"

namespace flagman {

// Each host is a process, and each job slot a thread. `costs` are in the order of their starts.
std::string trace_of(std::span<const Cost> costs);

} // namespace flagman
