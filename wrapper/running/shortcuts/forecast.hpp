// What the switches for speed and memory would do with a command, for `explain`.
#pragma once

#include "running/supervisor/supervisor.hpp"

namespace flagman {

// Adds the notes that a launch would, and the host compiler's command where that takes nvcc's
// place. This asks nvcc for its steps and may preprocess the source, but it compiles nothing.
// `chain` is the launch's, and `journal` may be empty.
Status add_speed_forecast(Record& record, const Plan& plan, const Policy& policy,
                          const Words& chain, const std::string& journal, LiveFacts& facts);

} // namespace flagman
