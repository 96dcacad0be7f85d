// Under Ninja a launcher set by CMAKE_Fortran_COMPILER_LAUNCHER sees only the compile of text that
// is already preprocessed, where a macro does nothing. flagman leaves a mark beside each such file
// that it has seen being made, and refuses a macro edit for any other.
#pragma once

#include "planning/plan/plan.hpp"

namespace flagman {

Status check_macros_come_in_time(const Plan& plan);
// Call after the plan has succeeded.
Status mark_preprocessed(const Plan& plan);

} // namespace flagman
