// An audit's result in each of its formats.
#pragma once

#include "inspecting/audit/report_json.hpp"

namespace flagman {

// With colours if it is for a terminal.
std::string report_as_text(const Report& report, bool for_terminal);
std::string report_as_sarif(const Report& report);

// The answer of flagman why: the first finding in full, and a line for the further ones. `others`
// counts the audit's findings that are no cause of a failure.
std::string cause_as_text(const Report& report, size_t others);

} // namespace flagman
