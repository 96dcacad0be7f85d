#include "inspecting/audit/staleness.hpp"

#include "state/recorder.hpp"
#include "state/redaction.hpp"
#include "support/secrets.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Empty for one that changes nothing that is built, such as a warning.
std::string text_of(const Edit& edit) {
  if (edit.action == Action::language || edit.action == Action::compiler ||
      edit.action == Action::env) {
    return formatted("sets {} {}", name_of(edit.action), join(edit.added, " "));
  }
  if (!edits_options(edit.action)) {
    return "";
  }
  if (edit.added.empty()) {
    return "removes " + shell_line(edit.removed);
  }
  if (edit.removed.empty()) {
    return "adds " + shell_line(edit.added);
  }
  return formatted("replaces {} with {}", shell_line(edit.removed), shell_line(edit.added));
}

bool has_same_rules(const Record& record, const Policy& policy) {
  return record.machine == policy.machine.profile.name && record.packs == policy.packs &&
         std::ranges::equal(record.rule_files, policy.files, {}, &LoadedFile::digest,
                            &LoadedFile::digest);
}

} // namespace

Words edits_only_in(const std::vector<AppliedRule>& rules, const std::vector<AppliedRule>& others) {
  std::set<std::string> of_others;
  for (const AppliedRule& other : others) {
    for (const Edit& edit : other.edits) {
      of_others.insert(text_of(edit));
    }
  }
  Words texts;
  for (const AppliedRule& rule : rules) {
    for (const Edit& edit : rule.edits) {
      const std::string text = text_of(edit);
      if (!text.empty() && !of_others.contains(text)) {
        texts.push_back(formatted("{} {}", rule.id, text));
      }
    }
  }
  return texts;
}

Staleness::Staleness(const Policy& policy, Place place) : m_policy(policy) {
  if (place == Place::elsewhere) {
    return;
  }
  for (const Rule& rule : policy.rules) {
    add_variables_of(rule);
  }
}

void Staleness::add_variables_of(const Rule& rule) {
  for (const Condition* condition : rule.guard.conditions()) {
    if (condition->key->kind == ConditionKey::Kind::variable) {
      m_variables.insert(condition->variable);
    }
    for (const std::string& name : split(condition->key->reads.variables, " ")) {
      m_variables.insert(name);
    }
    m_reads_configuration = m_reads_configuration || condition->name() == "config";
    if (condition->name() != "gpu") {
      continue;
    }
    for (const Sign& sign : m_policy.machine.profile.gpu_from) {
      for (const auto& [name, glob] : sign.variables) {
        m_variables.insert(name);
      }
    }
  }
  // Without such a variable there is no new plan to compare with.
  for (const std::string& text : option_texts(rule)) {
    for (const std::string& name : variables_named_in(text)) {
      if (find_variable(name)) {
        m_variables.insert(name);
      }
    }
  }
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
  std::vector<AppliedRule> then = record.rules;
  if (record.release.empty()) {
    redact(then, m_policy); // the first release stored secrets as they were
  }
  Words changes;
  for (const std::string& edit : edits_only_in(now, then)) {
    changes.push_back("now " + edit);
  }
  for (const std::string& edit : edits_only_in(then, now)) {
    changes.push_back("no longer " + edit);
  }
  if (!changes.empty()) {
    append(changes, changed_variables(record));
  }
  return join(changes, "; ");
}

} // namespace flagman
