// Keeps a cache correct that someone has put in front of flagman, as in `ccache nvcc_wrapper`.
//
// Such a cache sees only flagman's -E output. That output is given one more line, a digest of all
// else that decides the object, and a line marker that makes ccache give up its direct mode, in
// which it would answer without asking flagman at all.
#pragma once

#include "planning/plan/plan.hpp"
#include "running/supervisor/workspace.hpp"

namespace flagman {

bool has_cache_in_front();

// Call after `plan`, which only preprocesses, has run.
Status reveal_hidden_inputs(const Plan& plan, const Policy& policy, Workspace& workspace);

// Fails if a cache in front would keep the plan's object without having asked flagman for -E. It
// would go on serving that object under any rules.
Status check_cache_in_front(const Plan& plan, const CompileRequest& request, LiveFacts& facts);

} // namespace flagman
