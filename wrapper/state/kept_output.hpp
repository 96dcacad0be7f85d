// How much of a failed command's output a record keeps.
#pragma once

#include "support/text.hpp"

namespace flagman {

// All of a short output. Of a long one, the first errors with the lines around them, and the end:
// a template error's cause comes first, and a crash comes last. A line marks each gap.
std::string kept_output(std::string_view output);

} // namespace flagman
