// What a launch adds to its record, so that a later one can tell whether its output is stale.
#pragma once

#include "planning/plan/plan.hpp"
#include "state/build_run.hpp"
#include "state/live_facts.hpp"
#include "state/record.hpp"

#include <set>

namespace flagman {

// Changes when the plan would run other words, or with other variables.
std::string digest_of(const Plan& plan);

// Changes when another compiler would run for this name, or with other hidden input.
std::string digest_of_compiler(const std::string& program, LiveFacts& facts);

// A record keeps this in place of a value, which may be a secret. Empty for an unset variable.
std::string digest_of_value(std::optional<std::string_view> value);

// The variables that the rules' conditions and actions read.
std::set<std::string> variables_read_by(const Policy& policy);
// Those of them that end up in a command's words.
std::set<std::string> variables_in_options(const Policy& policy);

// All but what depends on the build around the command, and the outputs.
// `called` is the name by which flagman stood in for a compiler, if it did.
Footprint footprint_of(const CompileRequest& request, const Plan& plan, const Policy& policy,
                       const BuildRun& run, const std::string& called, LiveFacts& facts);

// What still tells something once the outputs have been replaced.
Footprint lasting_part(Footprint footprint);

// Call once the plan has succeeded.
void add_outputs(Record& record, const CommandSummary& summary);

// The absolute paths of what the command wrote. One without -o may have made several objects.
Words outputs_of(const Record& record);

} // namespace flagman
