// Runs every check on one input after another.
#pragma once

#include "inspecting/audit/finding.hpp"
#include "inspecting/ingest/input.hpp"

namespace flagman {

struct Report {
  Words inputs;
  std::string machine; // empty when none was known
  size_t compiles = 0;
  size_t links = 0;
  Findings findings;
  size_t in_baseline = 0;      // locations that were left out for being known
  Words without_commands;      // a message for each log that showed nothing to check
  bool is_quiet_build = false; // one of those is of a build that hid its commands
  Conclusion conclusion;       // of the last input, apart from its findings

  // Only where there is an observer, which got these commands before they were known to fail.
  std::vector<LoggedFailure> logged_failures;
};

// Gets each command, with the location that findings give it and the rules that would still change
// it.
using CommandObserver = std::function<void(const Record& record, const Location& where,
                                           std::span<const AppliedRule> would_apply)>;

// `request` holds the machine and the packs that the user has named. `observer` may be empty.
Status audit_input(const std::string& name, const PolicyRequest& request,
                   const CommandObserver& observer, Report& report);

} // namespace flagman
