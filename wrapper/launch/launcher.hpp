// One launch, from the words on the command line to the record.
#pragma once

#include "launch/roles.hpp"
#include "policy/policy.hpp"

namespace flagman {

// The rules in force for a project; none under FLAGMAN_DISABLE.
Result<Policy> policy_for(const Words& project_candidates);

// Returns the compiler's exit status, or ends this process by the signal that ended the compiler.
Result<int> launch(const Call& call);

} // namespace flagman
