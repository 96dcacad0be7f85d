// What a launch says under FLAGMAN_DEBUG. Without that variable these do nothing.
#pragma once

#include "launch/roles.hpp"
#include "planning/plan/plan.hpp"
#include "state/build_tree.hpp"
#include "state/nesting.hpp"
#include "state/record.hpp"
#include "support/process/process.hpp"

namespace flagman {

void log_arrival(const Invocation& invocation, const Nesting& nesting);
void log_rules(const BuildTree& tree, const Policy& policy, bool is_real_work);
// Each rule, with its edits or with the condition that kept it out.
void log_plan(const Plan& plan, const CompileRequest& request, const Policy& policy, Facts& facts);
void log_outcome(const Record& record, const Outcome& outcome);

} // namespace flagman
