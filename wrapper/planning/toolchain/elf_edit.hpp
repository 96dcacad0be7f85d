// Changes which libraries a linked file loads, without linking it again.
#pragma once

#include "support/system.hpp"

namespace flagman {

// Has the file ask for each key of `libraries` by its value, and gives it `run_path` in place of
// the one that it has, if any. No code or data moves.
Status redirect_libraries(const std::string& path, const Variables& libraries,
                          const std::string& run_path);

} // namespace flagman
