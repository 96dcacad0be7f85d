// Why the fault may lie elsewhere than in the files that a search names. All are whole sentences.
#pragma once

#include "inspecting/bisect/search.hpp"
#include "inspecting/workbench/build_graph.hpp"

namespace flagman {

// For links that generate code, or that change the arithmetic of the whole program.
Words link_caveats(const BuildGraph& graph, SearchOutcome outcome);

} // namespace flagman
