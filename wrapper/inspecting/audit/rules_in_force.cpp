#include "inspecting/audit/rules_in_force.hpp"

#include "state/build_tree.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// Where the launch of `record` looked, had it run in `directory`.
Words candidates_of(const Record& record, const std::string& directory) {
  const auto pinned = record.environment.find("FLAGMAN_PROJECT");
  if (pinned == record.environment.end()) {
    return find_build_tree(directory).project_candidates;
  }
  const std::string path = absolute_path(record.directory, pinned->second);
  return is_directory(path) ? candidates_from(path) : Words{path};
}

Result<Words> project_candidates(const Input& input, const Record* first) {
  if (first == nullptr) {
    Words candidates = find_build_tree(input.directory).project_candidates;
    append(candidates, candidates_from(TRY(working_directory())));
    return candidates;
  }
  // The first record may be of a sub-build.
  const std::string root = input.cmake_root.empty() ? "" : real_path(input.cmake_root);
  const bool is_below_root = !root.empty() && first->directory.starts_with(root + "/");
  return candidates_of(*first, is_below_root ? root : first->directory);
}

} // namespace

bool RulesInForce::is_in_project(std::string_view path) const {
  const std::string_view file = policy.project_file;
  return !file.empty() && path.starts_with(file.substr(0, file.size() - file_name(file).size()));
}

Result<RulesInForce> rules_in_force(const Input& input, const Record* first,
                                    PolicyRequest request) {
  request.project_candidates = TRY(project_candidates(input, first));
  RulesInForce rules = {.request = request, .policy = TRY(load_policy(request))};
  if (first == nullptr) {
    return rules;
  }
  const bool names_other_machine =
      !request.machine.empty() && rules.policy.machine.profile.name != first->machine;
  const bool names_other_packs = !request.use.empty() && rules.policy.packs != first->packs;
  if (rules.policy.machine.lineage.empty() && request.machine.empty() &&
      has(rules.policy.profiles.names(), first->machine)) {
    rules.place = Staleness::Place::elsewhere;
    rules.request.machine = first->machine;
    rules.policy = TRY(load_policy(rules.request));
  }
  if (names_other_machine || names_other_packs) {
    rules.question = CommandChecker::Question::what_would_change;
  } else if (is_directory(first->directory)) {
    rules.question = CommandChecker::Question::what_has_changed;
  } else {
    rules.question = CommandChecker::Question::none;
  }
  return rules;
}

Result<Policy> rules_of_sub_build(const Record& record, const RulesInForce& outer) {
  PolicyRequest request = outer.request;
  request.project_candidates = candidates_of(record, record.directory);
  return load_policy(request);
}

} // namespace flagman
