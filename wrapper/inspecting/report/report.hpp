// An audit's result in each of its formats.
#pragma once

#include "inspecting/audit/auditor.hpp"
#include "inspecting/report/audit_page.hpp"

namespace flagman {

// Drops findings without a location, and puts the worst first.
void put_in_order(Report& report);

// With colours if it is for a terminal.
std::string report_as_text(const Report& report, bool for_terminal);
std::string report_as_json(const Report& report);
std::string report_as_sarif(const Report& report);

} // namespace flagman
