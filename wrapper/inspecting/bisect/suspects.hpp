// The source files that a search may blame.
#pragma once

#include "inspecting/bisect/ladder.hpp"
#include "inspecting/workbench/build_graph.hpp"

namespace flagman {

struct Suspect {
  std::string path; // absolute, as a condition on `source` sees it
  Compiler compiler;
  Ladder ladder;
  std::vector<const Record*> compiles; // more than one if it is part of several targets
};

// In the order of their paths. `tries` takes the place of the built-in ladders unless it is empty.
Result<std::vector<Suspect>> find_suspects(const BuildGraph& graph, const Policy& policy,
                                           const Words& tries, Facts& facts);

} // namespace flagman
