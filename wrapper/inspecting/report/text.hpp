// The answer of flagman why, for a person.
#pragma once

#include "inspecting/audit/auditor.hpp"

namespace flagman {

// The first finding of `report` in full, and a line for each further one. `others` counts the
// audit's findings that are no cause of a failure.
std::string cause_as_text(const Report& report, size_t others);

} // namespace flagman
