#include "audit/examiner.hpp"

#include "audit/command_reader.hpp"
#include "support/paths.hpp"
#include "toolchain/cmake.hpp"

#include <algorithm>

namespace flagman {
namespace {

// The edits that bear on what is built.
Words edits_of(const AppliedRule& rule) {
  Words texts;
  for (const Edit& edit : rule.edits) {
    if (listed("language compiler env", edit.action)) {
      texts.push_back(formatted("sets {} {}", edit.action, join(edit.added, " ")));
    } else if (listed("warn deny runtime", edit.action)) {
      continue;
    } else if (edit.removed.empty() || edit.added.empty()) {
      texts.push_back(edit.added.empty() ? "removes " + shell_line(edit.removed)
                                         : "adds " + shell_line(edit.added));
    } else {
      texts.push_back(
          formatted("replaces {} with {}", shell_line(edit.removed), shell_line(edit.added)));
    }
  }
  return texts;
}

// Each edit in `rules` that `others` lack, with its rule.
Words edits_only_in(const std::vector<AppliedRule>& rules, const std::vector<AppliedRule>& others) {
  Words texts;
  for (const AppliedRule& rule : rules) {
    for (const std::string& edit : edits_of(rule)) {
      if (std::ranges::none_of(
              others, [&](const AppliedRule& other) { return has(edits_of(other), edit); })) {
        texts.push_back(formatted("{} {}", rule.id, edit));
      }
    }
  }
  return texts;
}

bool has_same_rules(const Record& record, const Policy& policy) {
  return record.machine == policy.machine.profile.name && record.packs == policy.packs &&
         std::ranges::equal(record.rule_files, policy.files, {}, &LoadedFile::digest,
                            &LoadedFile::digest);
}

} // namespace

Examiner::Examiner(const Policy& policy, Question question, AuditFacts& facts,
                   HazardChecks& hazards, Programs& programs, Findings& findings)
    : m_policy(policy), m_question(question), m_facts(facts), m_hazards(hazards),
      m_programs(programs), m_findings(findings), m_macro_globs({"KOKKOS_*", "__HIP_*"}) {
  const auto note_options = [&](const Words& options) {
    for (const std::string& option : options) {
      if (option.starts_with("-D") || option.starts_with("-U") || option.starts_with("-*") ||
          option.starts_with("$")) {
        m_macro_globs.emplace(contains_any(option, " $") || option.size() == 2 || option[1] == '*'
                                  ? "*"
                                  : macro_name(std::string_view(option).substr(2)));
      }
    }
  };
  const auto note_guard = [&](const Guard& guard) {
    for (const Condition* condition : guard.conditions()) {
      note_options(condition->name() == "flag" ? condition->values : Words{});
      if (listed("source output target", condition->name())) {
        m_path_conditions.push_back(condition);
      }
    }
  };
  for (const Rule& rule : policy.rules) {
    note_guard(rule.guard);
    note_options(rule.options.add);
    note_options(rule.options.remove);
    for (const auto& [pattern, words] : rule.options.replace) {
      note_options({pattern});
    }
    for (const Words* macros : {&rule.options.define, &rule.options.undefine}) {
      std::ranges::for_each(*macros,
                            [&](const std::string& macro) { note_options({"-D" + macro}); });
    }
  }
  for (const Hazard& hazard : hazards.hazards()) {
    for (const Symptom& symptom : hazard.symptoms) {
      note_guard(symptom.guard);
      note_options({symptom.agreement.value_or(Agreement{}).on});
    }
  }
}

uint64_t Examiner::key_of(const FoundCommand& found) {
  const Record& record = found.record;
  const std::string& source = record.sources.front();
  const auto is_ignored = [&](std::string_view word) {
    if (word.size() <= 2 || !word.starts_with("-D")) {
      return false;
    }
    const auto [known, is_new] =
        m_ignored_macros.try_emplace(hash_of(word.substr(0, word.find('='))));
    if (is_new) {
      known->second = std::ranges::none_of(m_macro_globs, [&](const std::string& glob) {
        return glob_matches(glob, macro_name(word.substr(2)));
      });
    }
    return known->second;
  };
  uint64_t key = hash_of(record.directory, family_of(record.asked, source, is_ignored));
  const auto add = [&](std::string_view text) { key = hash_of(text, key); };
  for (const Run& run : record.runs) {
    key = hash_of("", key ^ family_of(run.arguments, source, is_ignored));
  }
  for (const auto& [name, value] : record.environment) {
    add(name);
    add(value);
  }
  std::ranges::for_each(record.rule_files, add, &LoadedFile::digest);
  std::ranges::for_each(record.rules, add, &AppliedRule::id);
  std::ranges::for_each(record.packs, add);
  std::ranges::for_each(found.front.behind_kokkos, add);
  const ToolchainSummary& tools = record.toolchain;
  for (const std::string* fact : {&record.machine, &tools.compiler.version, &tools.host.version,
                                  &tools.cuda, &tools.rocm, &tools.kokkos}) {
    add(*fact);
  }
  add(found.front.kokkos ? found.front.kokkos->kokkos_compiler : "");
  add(found.front.has_flagman ? "flagman" : "");

  const std::string source_path = absolute_path(record.directory, source);
  for (const Condition* condition : m_path_conditions) {
    const bool holds = std::ranges::any_of(condition->values, [&](const std::string& glob) {
      if (condition->name() == "target") {
        return glob_matches(glob, cmake_target_in(join_path(record.directory, record.output)));
      }
      return condition->name() == "source"
                 ? path_glob_matches(glob, source_path)
                 : path_glob_matches(glob, absolute_path(record.directory, record.output));
    });
    key = (key * 31) + (holds ? 1 : 0);
  }
  return key;
}

const Verdict& Examiner::examine(const FoundCommand& found, bool recorded) {
  const Record& record = found.record;
  const std::optional<uint64_t> key =
      record.sources.size() == 1 ? std::optional(key_of(found)) : std::nullopt;
  if (const auto known = m_verdicts.find(key.value_or(0)); key && known != m_verdicts.end()) {
    return known->second;
  }

  const Request request = m_facts.turn_to(found);
  const bool went_through = recorded || found.front.has_flagman;
  const bool needs_plan =
      !recorded || (m_question != Question::none && !has_same_rules(record, m_policy));
  std::optional<Plan> plan;
  if (needs_plan) {
    if (Result<Plan> planned = make_plan(request, m_policy, m_facts, "/tmp/flagman-XXXX")) {
      plan = std::move(*planned);
    } else {
      m_findings.unchecked.insert("the rules could not be applied: " +
                                  take_failure(planned.takeError()).message);
    }
  }

  // A log shows what flagman was asked. What it ran has to be worked out again.
  std::vector<Run> runs = record.runs;
  for (const Job& job : plan && !recorded && went_through && !plan->as_asked ? std::span(plan->jobs)
                                                                             : std::span<Job>()) {
    runs.push_back({job.words});
  }
  Verdict verdict;
  const bool is_single = check_hazards(found, request, runs, verdict);
  if (plan && recorded && m_question == Question::what_has_changed) {
    add_staleness(record.rules, plan->rules, verdict);
  } else if (plan && (recorded || !went_through)) {
    verdict.would_apply = plan->rules;
    add_rule_hits(record.rules, verdict);
    std::erase_if(verdict.would_apply, [&](const AppliedRule& rule) {
      return std::ranges::count(record.rules, rule.id, &AppliedRule::id) > 0 &&
             edits_only_in({rule}, record.rules).empty();
    });
  }
  return (key && !is_single && !verdict.links ? m_verdicts[*key] : m_single) = std::move(verdict);
}

bool Examiner::check_hazards(const FoundCommand& found, const Request& request,
                             std::span<const Run> runs, Verdict& verdict) {
  std::vector<Routing> commands;
  for (const Run& run : runs) {
    const Command command =
        Command::parse(run.arguments, m_facts.dialect_of(run.arguments.front()));
    commands.push_back({command, toolchain_as_asked(command, m_facts)});
  }
  if (commands.empty()) {
    commands.push_back(m_facts.as_without_flagman(request));
  }

  Character character = {.language = found.record.language == "fortran" ? "fortran" : "c++"};
  bool read_source = false;
  for (const Routing& routed : commands) {
    const Shape shape = shape_of(routed.command);
    verdict.links = verdict.links || shape.links();
    for (size_t i = 0; i < std::max<size_t>(shape.sources.size(), 1); ++i) {
      Subject subject(routed.command, shape, i < shape.sources.size() ? &shape.sources[i] : nullptr,
                      request.directory, m_policy.machine, m_facts);
      subject.toolchain = routed.toolchain;
      subject.evidence.behind_kokkos_launcher =
          found.front.has_flagman ? Words{} : found.front.behind_kokkos;
      m_hazards.check_command(subject, verdict.hits, character.traits);
      read_source = read_source || subject.read_source;
      const bool uses_nvcc = subject.language == Language::cuda && !routed.toolchain.host.empty();
      character.needs_device_link =
          character.needs_device_link || (uses_nvcc && is_relocatable(routed.command));
      if (uses_nvcc &&
          (subject.compiler().version.empty() || subject.host_compiler().version.empty())) {
        m_findings.unchecked.insert("the version of nvcc or of its host compiler is unknown, so "
                                    "the hazards of some versions were not looked for");
      }
    }
  }
  verdict.character = m_programs.number_of(character);
  return read_source;
}

void Examiner::add_rule_hits(const std::vector<AppliedRule>& earlier, Verdict& verdict) {
  for (const AppliedRule& applied : verdict.would_apply) {
    const Rule& rule = *m_policy.find_rule(applied.id);
    const Words edits = edits_only_in({applied}, earlier);
    std::string evidence = edits.empty() ? "" : "the rule " + join(edits, " and ");
    // A rule that cures a hazard has the hazard's id, and the two are one finding.
    const auto cured = std::ranges::find(
        verdict.hits, rule.id, [&](const Hit& hit) { return m_findings.all[hit.finding].id; });
    if (cured != verdict.hits.end()) {
      cured->evidence += (cured->evidence.empty() || evidence.empty() ? "" : "; ") + evidence;
      continue;
    }
    for (const Edit& edit : applied.edits) {
      evidence += listed("warn deny", edit.action)
                      ? formatted("{}{}", evidence.empty() ? "" : "; ", edit.added.front())
                      : "";
    }
    const std::string fix = rule.deny.empty() && !edits.empty()
                                ? formatted("Build through flagman, which applies the rule at {}, "
                                            "or make its edits yourself.",
                                            rule.origin.text())
                                : formatted("See the rule at {}.", rule.origin.text());
    if (!evidence.empty()) {
      verdict.hits.push_back({m_findings.index_of({rule.id, rule.deny.empty() ? "warning" : "error",
                                                   rule.why, fix, rule.link}),
                              evidence});
    }
  }
}

void Examiner::add_staleness(const std::vector<AppliedRule>& then,
                             const std::vector<AppliedRule>& now, Verdict& verdict) {
  Words changes;
  for (const std::string& edit : edits_only_in(now, then)) {
    changes.push_back("now " + edit);
  }
  for (const std::string& edit : edits_only_in(then, now)) {
    changes.push_back("no longer " + edit);
  }
  if (const std::optional<Finding> stale = m_hazards.finding_named("stale-object");
      stale && !changes.empty()) {
    verdict.hits.push_back({m_findings.index_of(*stale), join(changes, "; ")});
  }
}

} // namespace flagman
