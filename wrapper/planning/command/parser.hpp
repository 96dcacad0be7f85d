// Reads words as options and inputs.
#pragma once

#include "planning/command/command.hpp"

namespace flagman {

// Every word belongs to the origin of exactly one run of the result. `words` must live in
// `command`'s memory, which also keeps any text that unquoting makes.
std::vector<Argument> parse_arguments(Command& command, std::span<const std::string_view> words,
                                      Dialect dialect);

} // namespace flagman
