// Why the fault may lie elsewhere than in the files that a search names. All are whole sentences.
#pragma once

#include "inspecting/bisect/search.hpp"
#include "inspecting/bisect/suspects.hpp"
#include "inspecting/bisect/workbench.hpp"

namespace flagman {

// The linker keeps one copy of an inline function, so curing the file that supplies it cures every
// file that calls it.
Result<Words> header_caveats(Workbench& bench, const Experiment& cured,
                             std::span<const Suspect> suspects, const Treatment& cure);

// For links that generate code, or that change the arithmetic of the whole program.
Words link_caveats(const BuildGraph& graph, SearchOutcome outcome);

} // namespace flagman
