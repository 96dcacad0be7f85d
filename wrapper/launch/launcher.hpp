// One launch, from the words on the command line to the record.
#pragma once

#include "launch/roles.hpp"
#include "planning/config/policy.hpp"
#include "support/process/process.hpp"

namespace flagman {

// Once a compiler has run, this process ends as the compiler did, by its status or its signal.
Result<int> launch(const Invocation& invocation);

} // namespace flagman
