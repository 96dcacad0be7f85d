// One launch, from the words on the command line to the record.
#pragma once

#include "config/policy.hpp"
#include "launch/roles.hpp"
#include "support/process.hpp"

namespace flagman {

// What to print below the output of a compiler that failed. Diagnosis lies in a later layer.
using FailureExplainer = Result<Words> (*)(const Policy& policy, const MatchContext& context,
                                           const Outcome& outcome);

// Once a compiler has run, this process ends as the compiler did, by its status or its signal.
Result<int> launch(const Invocation& invocation, FailureExplainer explain_failure);

} // namespace flagman
