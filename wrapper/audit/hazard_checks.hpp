// Looks for the hazards of the rule files in each kind of evidence.
#pragma once

#include "audit/finding.hpp"
#include "audit/input.hpp"

namespace flagman {

class HazardChecks {
public:
  HazardChecks(std::vector<Hazard> hazards, const Policy& policy, Facts& facts, Findings& findings);

  // One source, or one link, as it really ran.
  void check_command(const Subject& subject, const Location& where);
  // A line of a log, or of the diagnostics of a failed command.
  void check_line(std::string_view text, std::string_view file, size_t line);
  // What the input shows apart from commands and lines: a CMake cache, a Kokkos header, or the
  // libraries that a program loads.
  Status check_input(const Input& input);
  // Call once, after all evidence.
  void finish();
};

} // namespace flagman
