// Which rules an input is audited under.
#pragma once

#include "inspecting/audit/command_checker.hpp"

namespace flagman {

struct RulesInForce {
  PolicyRequest request; // that led to the policy
  Policy policy;
  CommandChecker::Question question = CommandChecker::Question::what_would_change;
  Staleness::Place place = Staleness::Place::where_it_was_built;

  // Whether `path` lies at or below the directory of the project's rule file.
  bool is_in_project(std::string_view path) const;
};

// `request` holds what the user has named. `first` is the first record of a recorded build, which
// shows the project and the machine; it is null for any other input.
Result<RulesInForce> rules_in_force(const Input& input, const Record* first, PolicyRequest request);

// Those for a record of a sub-build.
Result<Policy> rules_of_sub_build(const Record& record, const RulesInForce& outer);

} // namespace flagman
