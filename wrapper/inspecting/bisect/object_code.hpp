// What a search needs to know of an object file.
#pragma once

#include "support/error.hpp"

namespace flagman {

// Equal for two objects or programs with the same code and data. Debug information is left out,
// since it names the compiler's options and so differs whenever they do.
Result<std::string> code_digest(const std::string& path);

// The mangled names of the inline functions and templates that it holds a copy of.
Result<Words> inline_functions_of(const std::string& path);

} // namespace flagman
