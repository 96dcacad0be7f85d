// Tells whether two compiles have made the same code.
#pragma once

#include "support/error.hpp"

namespace flagman {

// Equal for two objects or programs with the same code and data. Debug information is left out,
// since it names the compiler's options and so differs whenever they do.
Result<std::string> code_digest(const std::string& path);

} // namespace flagman
