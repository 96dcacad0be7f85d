#include "launch/decision_log.hpp"

#include "state/redaction.hpp"
#include "support/debug_log.hpp"

#include <algorithm>

namespace flagman {

void log_arrival(const Invocation& invocation, const Nesting& nesting) {
  if (!is_debugging()) {
    return;
  }
  debug("flagman {} in {} was asked for: {}", FLAGMAN_VERSION,
        optional_of(working_directory()).value_or("?"), shell_line(invocation.words));
  if (!invocation.chain.empty()) {
    debug("in front of the compiler stands {}", shell_line(invocation.chain));
  }
  if (nesting.depth > 0) {
    debug("a flagman above has applied the rules, so this one applies none");
  }
}

void log_rules(const BuildTree& tree, const Policy& policy, bool is_real_work) {
  if (!is_debugging()) {
    return;
  }
  debug("machine: {} ({})",
        policy.machine.profile.name.empty() ? "none" : policy.machine.profile.name,
        policy.machine.reason);
  debug("looked for rules in: {}", join(policy.searched, " "));
  for (const LoadedFile& file : policy.files) {
    debug("read {}", file.path);
  }
  if (!is_real_work) {
    debug("a configure check or a step of nvcc's, so it is not recorded");
  } else if (tree.journal.empty()) {
    debug("no journal is at or above this directory, so the record goes to the user's cache");
  } else {
    debug("the record goes to {}", tree.journal);
  }
}

void log_plan(const Plan& plan, const CompileRequest& request, const Policy& policy, Facts& facts) {
  if (!is_debugging()) {
    return;
  }
  std::vector<AppliedRule> applied = plan.rules;
  redact(applied, policy);
  for (const Rule& rule : policy.rules) {
    const auto match = std::ranges::find(applied, rule.id, &AppliedRule::id);
    if (match == applied.end()) {
      debug("rule {} does not apply: {}", rule.id,
            optional_of(why_not(rule, request, policy, facts)).value_or(""));
      continue;
    }
    debug("rule {} ({}) applies: {}", rule.id, rule.origin.text(), rule.why);
    for (const Edit& edit : match->edits) {
      debug("  {}: -[{}] +[{}]", name_of(edit.action), shell_line(edit.removed),
            shell_line(edit.added));
    }
  }
  for (const Job& job : plan.jobs) {
    debug("planned: {}", shell_line(job.words));
  }
}

void log_outcome(const Record& record, const Outcome& outcome) {
  for (const std::string& note : record.notes) {
    debug("note: {}", note);
  }
  if (!record.chain.empty()) {
    debug("ran behind {}", shell_line(record.chain));
  }
  debug("ended with status {} and signal {}", outcome.exit_status, outcome.signal);
}

} // namespace flagman
