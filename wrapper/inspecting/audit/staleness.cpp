#include "inspecting/audit/staleness.hpp"

#include "state/recorder.hpp"
#include "support/secrets.hpp"

#include <algorithm>

namespace flagman {

Staleness::Staleness(const Policy& policy, Place place) : m_policy(policy) {
  if (place == Place::elsewhere) {
    return;
  }
  const std::set<std::string> in_options = variables_in_options(policy);
  for (const std::string& name : variables_read_by(policy)) {
    // Without a variable that an option names, there is no new plan to compare with.
    if (find_variable(name) || !in_options.contains(name)) {
      m_variables.insert(name);
    }
  }
  m_reads_configuration = std::ranges::any_of(
      policy.rules, [](const Rule& rule) { return rule.guard.asks_about("config"); });
}

Words Staleness::changed_variables(const Record& record) const {
  Words changes;
  for (const std::string& name : m_variables) {
    if (!would_hold_variable(record, name)) {
      continue;
    }
    const auto kept = record.environment.find(name);
    const std::string then = kept == record.environment.end() ? "unset" : kept->second;
    const std::string now = masked(find_variable(name).value_or("unset"), Masking::certain);
    if (then != now) {
      changes.push_back(formatted("{} was {} and is {}", name, then, now));
    }
  }
  return changes;
}

bool Staleness::is_possible(const Record& record) const {
  const auto is_unrecorded = [&](const std::string& name) {
    return !would_hold_variable(record, name);
  };
  return !has_same_rules(record, m_policy) || m_reads_configuration ||
         std::ranges::any_of(m_variables, is_unrecorded) || !changed_variables(record).empty();
}

std::string Staleness::evidence(const Record& record, const std::vector<AppliedRule>& now) const {
  Words changes = changed_edits(record, now, m_policy);
  if (!changes.empty()) {
    append(changes, changed_variables(record));
  }
  return join(changes, "; ");
}

} // namespace flagman
