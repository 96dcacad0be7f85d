// Picks the causes out of all that went wrong in a log or in one command's output.
#pragma once

#include "inspecting/diagnose/diagnosis.hpp"
#include "inspecting/diagnose/scanner.hpp"

namespace flagman {

// The first cause, and then those that do not follow from it. None when the lines that `scanner`
// has taken show no failure.
std::vector<Diagnosis> causes_in(const Scanner& scanner);
// For a log that shows none.
Conclusion conclusion_of(const Scanner& scanner);

using HazardFinder = llvm::function_ref<HazardSign(std::string_view line)>;

// For a command that has failed. Nothing only if the failure "build-failed" is disabled.
std::optional<Diagnosis> diagnose_command(const Record& record, const Catalogue& catalogue,
                                          HazardFinder find_hazard);

} // namespace flagman
