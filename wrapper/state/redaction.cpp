#include "state/redaction.hpp"

#include "support/secrets.hpp"
#include "support/system.hpp"

#include <algorithm>

namespace flagman {
namespace {

// nvcc's commands escape these, so a value that holds one appears there only in pieces.
constexpr std::string_view k_escaped_characters = ",\"'\\$` ";

// What the applied rules took from variables that are named like secrets, longest first.
Words secrets_of(const std::vector<AppliedRule>& rules, const Policy& policy) {
  Words texts;
  for (const AppliedRule& applied : rules) {
    if (const Rule* rule = policy.find_rule(applied.id)) {
      append(texts, option_texts(*rule));
      for (const auto& [name, text] : rule->environment) {
        texts.push_back(text);
      }
    }
  }
  Words secrets;
  for (const std::string& name : variables_named_in(join(texts, " "))) {
    if (names_a_secret(name)) {
      secrets.push_back(variable(name));
      append(secrets, split(variable(name), k_escaped_characters));
    }
  }
  std::erase_if(secrets, [](const std::string& secret) { return !is_distinct(secret); });
  std::ranges::sort(secrets, std::greater(), &std::string::size);
  return secrets;
}

void mask(std::string& text, const Words& secrets) {
  for (const std::string& secret : secrets) {
    text = replace_all(text, secret, k_mask);
  }
  if (contains(text, "://")) {
    text = without_url_passwords(text);
  }
}

void mask(Words& words, const Words& secrets) {
  for (std::string& word : words) {
    mask(word, secrets);
  }
}

// `setting` is NAME=VALUE.
void restore_references(std::string& setting, const Rule& rule) {
  const std::string name = setting.substr(0, setting.find('='));
  const auto written = rule.environment.find(name);
  if (written != rule.environment.end() && !variables_named_in(written->second).empty()) {
    setting = formatted("{}={}", name, written->second);
  }
}

void mask_edits(std::vector<AppliedRule>& rules, const Policy& policy, const Words& secrets) {
  for (AppliedRule& applied : rules) {
    for (Edit& edit : applied.edits) {
      const Rule* rule = edit.action == Action::env ? policy.find_rule(applied.id) : nullptr;
      if (rule != nullptr && !edit.added.empty()) {
        restore_references(edit.added.front(), *rule);
      }
      mask(edit.removed, secrets);
      mask(edit.added, secrets);
    }
  }
}

} // namespace

void redact(std::vector<AppliedRule>& rules, const Policy& policy) {
  mask_edits(rules, policy, secrets_of(rules, policy));
}

void redact(Record& record, const Policy& policy) {
  const Words secrets = secrets_of(record.rules, policy);
  mask_edits(record.rules, policy, secrets);
  mask(record.asked, {}); // no rule has touched it, and an audit matches the rules against it
  for (Run& run : record.runs) {
    mask(run.arguments, secrets);
  }
  for (auto& [name, value] : record.environment) {
    mask(value, secrets);
  }
  mask(record.notes, secrets);
  mask(record.diagnostics, secrets);
}

} // namespace flagman
