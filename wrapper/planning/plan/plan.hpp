// The processes that carry out a decision. Like deciding, this runs nothing and writes nothing.
#pragma once

#include "planning/command/job.hpp"
#include "planning/plan/decision.hpp"

namespace flagman {

struct Plan {
  Decision decision;
  std::vector<Job> jobs;
  bool as_asked = false; // one job, with the very words that were asked for
  std::vector<AppliedRule> rules;
  Words notes;
  std::string scratch_directory; // empty when no job uses one
};

// `scratch_directory` need not exist.
Result<Plan> make_plan(const CompileRequest& request, const Policy& policy, Facts& facts,
                       const std::string& scratch_directory);

// The messages of the plan's `warn` or `deny` actions, each with its rule.
Words messages_of(const Plan& plan, Action action);

} // namespace flagman
