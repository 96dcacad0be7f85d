// An audit's result for programs, as share/flagman/schemas/audit.schema.json describes it. flagman
// itself reads it back as a baseline, and from a bundle.
#pragma once

#include "inspecting/audit/auditor.hpp"

namespace flagman {

// `more` writes further keys.
std::string report_as_json(const Report& report,
                           llvm::function_ref<void(JsonWriter& json)> more = {});

// Names a location of a finding in a way that survives moved lines and a moved checkout.
std::string fingerprint(const Finding& finding, const Location& location);

// Lets a CI gate pass what is known: removes from `report` what the one at `path` already holds.
Status apply_baseline(const std::string& path, Report& report);

// Adds to `report` what the audit found on the machine where the bundle was made.
Status repeat_bundled_audit(Input& bundle, const CommandObserver& observer, Report& report);

} // namespace flagman
