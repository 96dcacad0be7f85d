// Takes a command apart into commands that each do one thing.
#pragma once

#include "planning/command/summary.hpp"
#include "support/error.hpp"

namespace flagman {

// A command for each source, in order, and then one for the link if there is one. The link reads
// objects whose paths start with `scratch`.
Result<std::vector<Command>> split_command(const Command& command, const CommandSummary& summary,
                                           std::string_view scratch,
                                           std::string_view compiler_version);

} // namespace flagman
