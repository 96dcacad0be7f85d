// An audit's result in each of its formats.
#pragma once

#include "inspecting/audit/report_json.hpp"

namespace flagman {

// With colours if it is for a terminal.
std::string report_as_text(const Report& report, bool for_terminal);
std::string report_as_sarif(const Report& report);

// The answer of flagman why: that it failed and at what, the first cause in full, and the further
// ones in short. `report` has a finding.
std::string causes_as_text(const Report& report);
// The same for an input that shows no failure.
std::string conclusion_as_text(const Report& report);

} // namespace flagman
