// Why the fault may lie elsewhere than in the files that a search names. All are whole sentences.
#pragma once

#include "inspecting/bisect/search.hpp"
#include "inspecting/bisect/suspects.hpp"

namespace flagman {

// The inline functions in the objects of the cured files, as they now stand in the build.
using InlineFunctions = std::map<size_t, std::set<std::string>>;
void add_inline_functions(std::span<const Suspect> suspects, const Treatment& cure,
                          InlineFunctions& functions);

// The linker keeps one copy of an inline function, so curing the file that supplies it cures every
// file that calls it.
Words header_caveats(std::span<const Suspect> suspects, const InlineFunctions& functions);

// For links that generate code, or that change the arithmetic of the whole program.
Words link_caveats(const BuildGraph& graph, SearchOutcome outcome);

} // namespace flagman
