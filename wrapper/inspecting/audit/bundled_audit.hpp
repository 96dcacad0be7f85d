// The audit that a bundle carries, and the JSON form of a diagnosis within it.
#pragma once

#include "inspecting/audit/auditor.hpp"

namespace flagman {

void write_diagnosis(JsonWriter& json, const Diagnosis& diagnosis);

// Adds to `report` what the audit found on the machine where the bundle was made.
Status repeat_bundled_audit(Input& bundle, const CommandObserver& observer, Report& report);

} // namespace flagman
