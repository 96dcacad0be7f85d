// What flagman adds below the output of a compiler that failed.
#pragma once

#include "planning/config/policy.hpp"
#include "support/process/process.hpp"

namespace flagman {

// A note with cause and fix for the first cause, if it has a name, and for each hazard that shows
// in the output. The machine is not searched, since a configure script fails on purpose all the
// time.
Result<Words> notes_on_failure(const Policy& policy, const MatchContext& context,
                               const Outcome& outcome);

} // namespace flagman
