#include "state/freshness.hpp"

#include "planning/toolchain/compile_variables.hpp"
#include "state/build_tree.hpp"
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

bool is_for_compilers(std::string_view name) {
  const CompileVariable* known = find_compile_variable(name);
  return name == "PATH" || (known != nullptr && known->reader != CompileVariable::Reader::flagman);
}

// Whether all is there that planning read, so that the same rules must give the same words.
bool can_be_replayed(const Record& record) {
  return !record.freshness.plan.empty() && !has(record.freshness.arrival, k_from_nvcc) &&
         std::ranges::none_of(record.asked, holds_mask) &&
         std::ranges::all_of(record.sources, is_regular_file);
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

Words changed_edits(const Record& record, std::vector<AppliedRule> today, const Policy& policy) {
  std::vector<AppliedRule> then = record.rules;
  redact(then, policy); // the first release stored secrets as they were
  redact(today, policy);
  Words changes;
  for (const std::string& edit : edits_only_in(today, then)) {
    changes.push_back("now " + edit);
  }
  for (const std::string& edit : edits_only_in(then, today)) {
    changes.push_back("no longer " + edit);
  }
  return changes;
}

bool has_same_rules(const Record& record, const Policy& policy) {
  return record.machine == policy.machine.profile.name && record.packs == policy.packs &&
         std::ranges::equal(record.rule_files, policy.files, {}, &LoadedFile::digest,
                            &LoadedFile::digest);
}

void Freshness::compare(const Record& earlier, const Record& present) {
  const Footprint& before = earlier.freshness;
  const Footprint& now = present.freshness;
  if (before.plan.empty() || m_run.root.empty()) {
    return;
  }
  const std::string& named = earlier.asked.front();
  if (named != present.asked.front() && !present.is_link() &&
      value_in(before.compilers, named) != value_in(now.compilers, present.asked.front())) {
    m_replaced_compiler = named;
  }
  for (const Footprint* footprint : {&before, &now}) {
    for (const auto& [name, in_shell] : footprint->overridden) {
      const std::string_view from = value_in(before.variables, name).value_or("");
      const std::string_view to = value_in(now.variables, name).value_or("");
      if (from != to) {
        m_regiven[name] = {std::string(from), std::string(to)};
      }
    }
  }
}

void Freshness::foresee(const std::string& name, const Record& record, Shell shell,
                        Outlook& outlook) const {
  const Footprint& footprint = record.freshness;
  const std::optional<std::string_view> in_shell = value_in(m_run.shell, name);
  std::optional<std::string_view> recorded = value_in(footprint.given, name);
  if (!recorded) {
    recorded = value_in(record.environment, name);
  }
  const std::string then(value_in(footprint.variables, name).value_or(digest_of_value(recorded)));

  std::string today = digest_of_value(in_shell);
  const bool is_given_again = value_in(footprint.overridden, name) == today;
  // Without a build tool, `CPATH=x cc -c a.c` and an exported CPATH look the same.
  const bool may_have_been_a_prefix = !in_shell && m_run.root.empty() && is_for_compilers(name);
  const bool is_shared =
      shell == Shell::same ||
      (shell == Shell::foreign && in_shell && !is_for_compilers(name) && name != "FLAGMAN_PROJECT");
  if (is_given_again || may_have_been_a_prefix || !is_shared) {
    today = then;
  }
  const auto regiven = m_regiven.find(name);
  if (shell == Shell::same && regiven != m_regiven.end() && regiven->second.first == then) {
    today = regiven->second.second;
  }
  if (today != then) {
    outlook.changed.push_back(name);
  }

  const std::optional<std::string_view> unset;
  for (const std::optional<std::string_view>& value :
       {in_shell, recorded, find_variable(name), unset}) {
    if (digest_of_value(value) == today) {
      if (value != in_shell) {
        outlook.edits[name] = value;
      }
      return;
    }
  }
  outlook.is_complete = false;
}

Freshness::Outlook Freshness::outlook_of(const Record& record, Shell shell) const {
  Outlook outlook;
  for (const auto& [name, value] : record.freshness.variables) {
    foresee(name, record, shell, outlook);
  }
  for (const CompileVariable& known : compile_variables()) {
    const bool is_set = record.environment.contains(known.name) ||
                        m_run.shell.contains(known.name) || m_regiven.contains(known.name);
    if (is_set && !record.freshness.variables.contains(known.name)) {
      foresee(std::string(known.name), record, shell, outlook);
    }
  }
  return outlook;
}

Freshness::ReplayPlace& Freshness::place_for(const Record& record, const VariableEdits& edits) {
  ReplayPlace& place = place_for(record.directory, edits, "");
  if (!place.may_have_rules_elsewhere) {
    return place;
  }
  CommandSummary summary = {.output = record.output};
  if (!record.sources.empty()) {
    summary.sources = {{.path = record.sources.front()}};
  }
  BuildCommand command = build_command(summary, record.directory, record.freshness.root);
  command.journal = place.is_below_cmake ? "" : record.freshness.journal;
  return place_for(record.directory, edits, rules_beside_sources(command));
}

Freshness::ReplayPlace& Freshness::place_for(const std::string& directory,
                                             const VariableEdits& edits,
                                             const std::string& rules_elsewhere) {
  const std::tuple key(directory, edits, rules_elsewhere);
  if (const auto known = m_places.find(key); known != m_places.end()) {
    return known->second;
  }
  Variables variables = m_run.shell;
  for (const auto& [name, value] : edits) {
    variables.erase(name);
    if (value) {
      variables[name] = *value;
    }
  }
  ReplayPlace& place = m_places.try_emplace(key, directory, variables).first->second;
  llvm::consumeError(place.workplace.enter([&] {
    const BuildTree tree = find_nearby_build_tree(directory);
    Words candidates = tree.project_candidates;
    append(candidates, rules_elsewhere.empty() ? Words{} : Words{rules_elsewhere});
    Result<Policy> policy = load_policy({.project_candidates = candidates}, place.facts.emplace());
    if (policy) {
      place.may_have_rules_elsewhere = !tree.knows_its_sources && policy->project_file.empty();
      place.is_below_cmake = !tree.cmake_root.empty();
      place.rule_variables = variables_read_by(*policy);
      place.policy = std::move(*policy);
    } else {
      place.fault = take_failure(policy.takeError()).message;
    }
  }));
  return place;
}

Words Freshness::changes(const Record& record, Shell shell, const Outlook& outlook,
                         ReplayPlace& place) const {
  if (!place.policy || !place.facts) {
    return {place.fault};
  }
  const Policy& policy = *place.policy;
  const Footprint& footprint = record.freshness;
  const bool has_same_files = has_same_rules(record, policy) && record.release == FLAGMAN_VERSION;
  const bool is_of_this_run = !m_run.id.empty() && footprint.run == m_run.id;
  // No record keeps what CMake was told, so only a new plan shows a change in that.
  const bool has_same_input = has_same_files && !policy.asks_about("config cache");
  if ((has_same_files && is_of_this_run) ||
      (has_same_input && shell != Shell::same && outlook.changed.empty())) {
    return {};
  }

  Words changes;
  for (const auto& [program, then] : footprint.compilers) {
    const auto [today, is_new] = place.compilers.try_emplace(program);
    if (is_new) {
      today->second = digest_of_compiler(program, *place.facts);
    }
    if (shell == Shell::same && today->second != then && changes.empty()) {
      changes.push_back(formatted("{} is another compiler, or has other settings", program));
    }
  }
  if (shell == Shell::same && record.asked.front() == m_replaced_compiler && changes.empty()) {
    changes.push_back(formatted("the build no longer compiles with {}", m_replaced_compiler));
  }
  const bool is_exact = outlook.is_complete && can_be_replayed(record);
  const bool has_other_variables =
      std::ranges::any_of(outlook.changed, [&](const std::string& name) {
        return place.rule_variables.contains(name) || name.starts_with("FLAGMAN_");
      });
  if (!is_exact && has_same_input && !has_other_variables) {
    return changes;
  }

  place.facts->forget_compilers();
  Result<Plan> plan = make_plan(request_of(record), policy, *place.facts, "/flagman-scratch");
  if (!plan) {
    return {take_failure(plan.takeError()).message};
  }
  append(changes, messages_of(*plan, Action::deny));
  if (digest_of(*plan) == footprint.plan) {
    return changes;
  }
  append(changes, changed_edits(record, plan->rules, policy));
  // The edits do not show a secret's value, nor what flagman does of its own accord.
  if (changes.empty() && (is_exact || (has_other_variables && !footprint.plan.empty()))) {
    changes.emplace_back("flagman would run another command");
  }
  return changes;
}

std::string Freshness::why_stale(const Record& record, Shell shell) {
  Outlook outlook = outlook_of(record, shell);
  // A new rule may read a variable that the makefile exports, and of which the record is silent.
  for (const std::string& name : place_for(record, outlook.edits).rule_variables) {
    const std::optional<std::string_view> here = find_variable(name);
    if (here && here != value_in(m_run.shell, name) && !m_run.root.empty() &&
        !record.freshness.variables.contains(name)) {
      outlook.edits.try_emplace(name, *here);
    }
  }
  ReplayPlace& place = place_for(record, outlook.edits);
  Words found;
  // No build will make an object again whose directory is gone.
  llvm::consumeError(
      place.workplace.enter([&] { found = changes(record, shell, outlook, place); }));
  // These change with the way in, and what they lead to has been named.
  std::erase_if(outlook.changed,
                [](const auto& name) { return listed("PATH FLAGMAN_PROJECT", name); });
  if (!found.empty() && !outlook.changed.empty()) {
    found.push_back(formatted("the value of {} has changed", join(outlook.changed, ", ")));
  }
  return join(found, "; ");
}

bool Freshness::lacks_stamp(const Record& link, Shell shell) {
  if (has(link.freshness.arrival, k_asked_for_stamp)) {
    return false;
  }
  const std::optional<Policy>& policy = place_for(link, outlook_of(link, shell).edits).policy;
  return policy && policy->stamps;
}

} // namespace flagman
