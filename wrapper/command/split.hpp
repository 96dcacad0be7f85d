// Takes a command apart into commands that each do one thing.
#pragma once

#include "command/shape.hpp"

namespace flagman {

// A command for each source, in order, and then one for the link if there is one. The link reads
// objects whose paths start with `scratch`.
std::vector<Command> split_command(const Command& command, const Shape& shape,
                                   std::string_view scratch);

} // namespace flagman
