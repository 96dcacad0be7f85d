// Turns a plan and its outcome into a record.
#pragma once

#include "launch/plan.hpp"
#include "support/process.hpp"
#include "toolchain/live_facts.hpp"

namespace flagman {

// The only variables that a record keeps, separated by spaces.
extern const std::string_view k_recorded_variables;

// All that is known before anything runs.
Record record_of(const Request& request, const Plan& plan, const Policy& policy, LiveFacts& facts);
void add_outcome(Record& record, const Outcome& outcome);

// An inner flagman writes its record to the outermost's report. This takes over what it ran.
void add_inner_report(Record& record, std::string_view report);

} // namespace flagman
