// What flagman adds below the output of a compiler that failed.
#pragma once

#include "planning/config/policy.hpp"
#include "planning/policy/editor.hpp"
#include "support/process/process.hpp"

namespace flagman {

// A note with cause and fix for the first cause, if it has a name, and for each hazard that shows
// in the output. The machine is not searched, since a configure script fails on purpose all the
// time.
Result<Words> notes_on_failure(const Policy& policy, const MatchContext& context,
                               const Outcome& outcome);

// A note on each rule whose edit the compiler complains of, or that made it refuse a module or a
// precompiled header which was built without that edit.
Words notes_on_edits(std::span<const AppliedRule> rules, std::string_view output);

} // namespace flagman
