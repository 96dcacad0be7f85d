// Lets a CI gate pass what is already known.
#pragma once

#include "inspecting/audit/auditor.hpp"

namespace flagman {

// Names a location of a finding in a way that survives moved lines and a moved checkout.
std::string fingerprint(const Finding& finding, const Location& location);

// Removes from `report` what an earlier one, in JSON at `path`, already holds.
Status apply_baseline(const std::string& path, Report& report);

} // namespace flagman
