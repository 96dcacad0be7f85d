#include "state/redaction.hpp"

#include "support/secrets.hpp"

namespace flagman {
namespace {

// `setting` is NAME=VALUE.
void restore_references(std::string& setting, const Rule& rule) {
  const std::string name = setting.substr(0, setting.find('='));
  const auto written = rule.environment.find(name);
  if (written != rule.environment.end() && !variables_named_in(written->second).empty()) {
    setting = formatted("{}={}", name, written->second);
  }
}

} // namespace

void redact(std::vector<AppliedRule>& rules, const Policy& policy) {
  for (AppliedRule& applied : rules) {
    for (Edit& edit : applied.edits) {
      const Rule* rule = edit.action == Action::env ? policy.find_rule(applied.id) : nullptr;
      if (rule != nullptr && !edit.added.empty()) {
        restore_references(edit.added.front(), *rule);
      }
      edit.removed = masked(edit.removed, Masking::certain);
      edit.added = masked(edit.added, Masking::certain);
    }
  }
}

} // namespace flagman
