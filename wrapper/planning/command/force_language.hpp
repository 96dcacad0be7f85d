// Overrides the language that a source has by its name.
#pragma once

#include "planning/command/command.hpp"

namespace flagman {

// Has the command's sources compiled as the language that -x calls `name`.
void force_language(Command& command, std::string_view name);

} // namespace flagman
