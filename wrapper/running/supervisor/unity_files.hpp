// Clears up after a unity source that was compiled in parts.
#pragma once

#include "planning/plan/plan.hpp"

namespace flagman {

// Removes the parts' objects and dependency files. If the plan has `succeeded`, the dependency file
// that the build asked for is first made from those of the parts. Their sources stay, for a
// debugger and for the audit.
Status finish_unity_parts(const Plan& plan, bool succeeded);

} // namespace flagman
