// Picks the first cause out of all that went wrong in a log or in one command's output.
#pragma once

#include "inspecting/diagnose/diagnosis.hpp"
#include "inspecting/diagnose/scanner.hpp"
#include "state/record.hpp"

namespace flagman {

// Nothing when the lines that `scanner` has taken show no failure. `source` is the file that was
// being compiled, or empty.
std::optional<Diagnosis> first_cause(const Scanner& scanner, std::string_view source = "");

using HazardFinder = llvm::function_ref<HazardSign(std::string_view line)>;

// For a command that has failed. Nothing only if the failure "build-failed" is disabled.
std::optional<Diagnosis> diagnose_command(const Record& record, const Catalogue& catalogue,
                                          HazardFinder find_hazard);

} // namespace flagman
