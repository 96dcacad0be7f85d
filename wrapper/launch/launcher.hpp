// One launch, from the words on the command line to the record.
#pragma once

#include "launch/roles.hpp"
#include "policy/policy.hpp"

namespace flagman {

// The rules in force for a project; none under FLAGMAN_DISABLE.
Result<Policy> policy_for(const Words& project_candidates);

// Once a compiler has run, this process ends as the compiler did, by its status or its signal.
Result<int> launch(const Call& call);

} // namespace flagman
