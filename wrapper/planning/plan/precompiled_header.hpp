// Finds the precompiled header that a command uses, and has the command do without it.
//
// A header that was precompiled under other options is an error to Clang, and under -Werror to GCC.
// Worse, where they accept it, a rule's macro does not reach the code in the header.
#pragma once

#include "planning/plan/decision.hpp"

namespace flagman {

struct PrecompiledHeader {
  std::string header; // as the command names it
  // The source and the output of the command that precompiled it. Both are absolute.
  std::string source;
  std::string output;
};

// A quick look that reads no file.
bool may_use_precompiled_header(const Command& command, const CommandSummary& summary);

// Nothing when the command uses none, or when the header's text is not at hand.
std::optional<PrecompiledHeader> find_precompiled_header(const Words& words,
                                                         std::string_view directory, Facts& facts);

void include_as_text(EditedCommand& part, const PrecompiledHeader& precompiled, Facts& facts);

} // namespace flagman
