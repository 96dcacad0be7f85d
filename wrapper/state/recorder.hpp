// Turns a plan and its outcome into a record.
#pragma once

#include "planning/plan/plan.hpp"
#include "state/live_facts.hpp"
#include "state/record.hpp"
#include "support/process/process.hpp"

namespace flagman {

// None for a command that runs as it was asked.
std::vector<Run> runs_of(const Plan& plan);

// All that is known before anything runs.
// Its rules still hold any secrets: redact() them.
Record record_of(const CompileRequest& request, const Plan& plan, const Policy& policy,
                 LiveFacts& facts);
// What the launch that wrote `record` was asked.
CompileRequest request_of(const Record& record);
// Its link as it ran.
Command link_command_of(const Record& record, Facts& facts);

// Notes the members of its unity sources, which the next configure may change. Call once it has
// run.
void add_members(Record& record, const Command& asked, Facts& facts);
// Those on record for one of its sources, or else those that the source has today.
Words members_of(const Record& record, const std::string& source, const Command& asked,
                 Facts& facts);

void add_outcome(Record& record, const Outcome& outcome);

// Whether the release that wrote the record kept this variable, so that its absence means unset.
bool would_hold_variable(const Record& record, std::string_view name);

// An inner flagman writes its record to the outermost's report. This takes over what it ran.
void add_inner_report(Record& record, std::string_view report);

} // namespace flagman
