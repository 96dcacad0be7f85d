// The last changes to a plan: the shortcuts around nvcc, and the chain in front of each job.
//
// Unlike planning, these may ask nvcc for its steps and preprocess a source. They compile nothing,
// so `explain` makes them too. The supervisor runs the plan that comes out, and changes nothing.
#pragma once

#include "planning/plan/plan.hpp"
#include "running/supervisor/workspace.hpp"
#include "state/record.hpp"

namespace flagman {

struct Finishing {
  Words chain;
  Speedups speed;
  bool may_leave_host = true; // a scheduler in the chain may take its compiles
  std::string journal;        // where its past runs are found; may be empty
  bool only_explains = false; // a cache then needs no key, and the sources need not be there
};

// The plan is good for as long as `workspace` lasts.
Result<Plan> finish_plan(Plan plan, const Finishing& finishing, Workspace& workspace);

// Adds what finish_plan() decided to the record of the plan from before.
void add_decisions(Record& record, const Plan& finished);

// The same for a plan that will not run, with its need of memory. `journal` may be empty.
Status add_forecast(Record& record, const Plan& plan, const Policy& policy, const Words& chain,
                    const std::string& journal, LiveFacts& facts);

} // namespace flagman
