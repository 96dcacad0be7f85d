#include "inspecting/audit/command_checker.hpp"

#include "planning/cmake/cmake_configuration.hpp"
#include "state/redaction.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Calls `take` with the context of each source, or once for a command without any.
void each_context(const Routing& routed, std::string_view directory, const Machine& machine,
                  Facts& facts, llvm::function_ref<void(MatchContext& context)> take) {
  const CommandSummary summary = summarize(routed.command);
  const auto take_source = [&](const Source* source) {
    MatchContext context(routed.command, summary, source, directory, machine, facts);
    context.toolchain = routed.toolchain;
    take(context);
  };
  if (summary.sources.empty()) {
    take_source(nullptr);
  }
  for (const Source& source : summary.sources) {
    take_source(&source);
  }
}

// The parts of a unity source are joined into its one object by a link that makes no program.
bool only_joins_parts(const Run& run, const Record& record) {
  return run.source.empty() && !record.sources.empty() && has(run.arguments, "-r") &&
         !has(record.asked, "-r");
}

// C and C++ compilers share most of GCC's options. Fortran compilers share few.
bool has_unclear_dialect(const MatchContext& context) {
  const Command& command = context.command;
  return command.dialect == Dialect::unknown &&
         (context.language == Language::fortran ||
          std::ranges::any_of(command.arguments, &Argument::is_guess));
}

Words messages_in(const AppliedRule& applied) {
  Words messages;
  for (const Edit& edit : applied.edits) {
    if (edit.action == Action::warn || edit.action == Action::deny) {
      messages.push_back(edit.added.front());
    }
  }
  return messages;
}

Finding finding_for(const Rule& rule, bool has_edits) {
  Finding finding = {rule.id, "warning", rule.why,
                     formatted("See the rule at {}.", rule.origin.text()), rule.link};
  if (!rule.deny.empty()) {
    finding.severity = "error";
  } else if (has_edits) {
    finding.fix = formatted(
        "Build through flagman, which applies the rule at {}, or make its edits yourself.",
        rule.origin.text());
  }
  return finding;
}

} // namespace

CommandChecker::CommandChecker(const Policy& policy, const Shared& shared)
    : m_policy(policy), m_shared(shared), m_staleness(policy, shared.place),
      m_keys(policy, shared.hazards.hazards(), shared.facts) {}

const Assessment& CommandChecker::check(const FoundCommand& found) {
  const std::optional<uint64_t> words = m_keys.by_words(found);
  if (!words) {
    m_unshared = judge(found);
    return m_unshared;
  }
  if (const auto known = m_by_words.find(*words); known != m_by_words.end()) {
    return *known->second;
  }
  const ReducedCommand reduced = m_keys.by_meaning(found);
  auto known = m_by_meaning.find(reduced.key);
  if (known == m_by_meaning.end()) {
    const Record record = reduced.in_place_of(found.record);
    m_unshared = judge({record, found.prefix, found.line, found.is_unrecorded});
    if (m_unshared.read_source || m_unshared.links) {
      return m_unshared;
    }
    known = m_by_meaning.emplace(reduced.key, std::move(m_unshared)).first;
  }
  m_by_words.emplace(*words, &known->second);
  return known->second;
}

std::optional<Plan> CommandChecker::plan_today(const CompileRequest& request, bool is_recorded) {
  PastFacts& facts = m_shared.facts;
  if (is_recorded && m_shared.question == Question::what_has_changed) {
    facts.take_from_shell(&m_staleness.variables());
  }
  Result<Plan> plan = make_plan(request, m_policy, facts, "/tmp/flagman-XXXX");
  facts.take_from_shell(nullptr);
  if (!plan) {
    m_shared.findings.unchecked.insert("the rules could not be applied: " +
                                       take_failure(plan.takeError()).message);
    m_shared.usage.give_up();
    return std::nullopt;
  }
  redact(plan->rules, m_policy);
  return std::move(*plan);
}

Assessment CommandChecker::judge(const FoundCommand& found) {
  const Record& record = found.record;
  const CompileRequest request = m_shared.facts.turn_to(found);
  const bool is_recorded = m_shared.facts.is_recorded();
  std::optional<Plan> plan;
  if (!is_recorded || (m_shared.question != Question::none && m_staleness.is_possible(record))) {
    plan = plan_today(request, is_recorded);
  }
  m_shared.usage.take_matches(plan ? plan->rules : record.rules);
  note_near_misses(request);

  // A log shows what flagman was asked. What it ran has to be worked out again.
  std::vector<Run> planned_runs;
  if (plan && !is_recorded && found.prefix.has_flagman && !plan->as_asked) {
    for (const Job& job : plan->jobs) {
      planned_runs.push_back({job.words, job.source});
    }
  }
  Assessment assessment;
  check_hazards(found, request, is_recorded ? record.runs : planned_runs, assessment);
  if (!plan) {
    return assessment;
  }
  if (is_recorded && m_shared.question == Question::what_has_changed) {
    add_staleness(record, *plan, assessment);
  } else if (is_recorded || !found.prefix.has_flagman) {
    assessment.would_apply = std::move(plan->rules);
    add_rule_findings(record.rules, assessment);
    std::erase_if(assessment.would_apply, [&](const AppliedRule& rule) {
      const bool had_it = std::ranges::count(record.rules, rule.id, &AppliedRule::id) > 0;
      return had_it && edits_only_in({rule}, record.rules).empty();
    });
  }
  return assessment;
}

void CommandChecker::note_near_misses(const CompileRequest& request) {
  if (!m_shared.usage.has_unmatched_rules()) {
    return;
  }
  PastFacts& facts = m_shared.facts;
  each_context(facts.as_without_flagman(request), request.directory, m_policy.machine, facts,
               [&](MatchContext& context) { m_shared.usage.take_context(context); });
}

void CommandChecker::check_hazards(const FoundCommand& found, const CompileRequest& request,
                                   std::span<const Run> runs, Assessment& assessment) {
  PastFacts& facts = m_shared.facts;
  std::vector<Routing> commands;
  for (const Run& run : runs) {
    if (!only_joins_parts(run, found.record)) {
      const Command command = facts.parse(run.arguments);
      commands.push_back({command, toolchain_as_asked(command, facts)});
    }
  }
  if (commands.empty()) {
    commands.push_back(facts.as_without_flagman(request));
  }
  assessment.configuration = configuration_among_several(facts.asked(), request.directory, facts);

  ObjectTraits traits = {.is_fortran = found.record.language == name_of(Language::fortran)};
  const auto check_context = [&](MatchContext& context) {
    if (!found.prefix.has_flagman) {
      context.evidence.behind_kokkos_launcher = found.prefix.behind_kokkos;
    }
    m_shared.hazards.check_command(context, assessment.findings, traits.traits);
    assessment.links = assessment.links || context.summary.links();
    assessment.read_source = assessment.read_source || context.read_source;
    if (has_unclear_dialect(context)) {
      m_shared.findings.unchecked.insert(
          formatted("nothing shows which compiler is behind {}, so its options may be misread; "
                    "keep CMake's or the compiler's banner in the log, or set PE_ENV or OMPI_FC",
                    file_name(context.command.program)));
    }
    if (context.language != Language::cuda || context.toolchain.host.empty()) {
      return;
    }
    traits.needs_device_link = traits.needs_device_link || is_relocatable(context.command);
    if (context.compiler().version.empty() || context.host_compiler().version.empty()) {
      m_shared.findings.unchecked.insert("the version of nvcc or of its host compiler is unknown, "
                                         "so the hazards of some versions were not looked for");
    }
  };
  for (const Routing& routed : commands) {
    each_context(routed, request.directory, m_policy.machine, facts, check_context);
  }
  assessment.traits = m_shared.traits.id_of(traits);
}

void CommandChecker::add_rule_findings(const std::vector<AppliedRule>& earlier,
                                       Assessment& assessment) {
  for (const AppliedRule& applied : assessment.would_apply) {
    const Rule& rule = *m_policy.find_rule(applied.id);
    const Words edits = edits_only_in({applied}, earlier);
    Words evidence;
    if (!edits.empty()) {
      evidence.push_back("the rule " + join(edits, " and "));
    }
    // A rule that cures a hazard has the hazard's id, and the two are one finding.
    const auto id_of = [&](const CommandFinding& found) -> const std::string& {
      return m_shared.findings.all[found.index].id;
    };
    const auto cured = std::ranges::find(assessment.findings, rule.id, id_of);
    if (cured != assessment.findings.end()) {
      if (!cured->evidence.empty()) {
        evidence.insert(evidence.begin(), cured->evidence);
      }
      cured->evidence = join(evidence, "; ");
      continue;
    }
    append(evidence, messages_in(applied));
    if (!evidence.empty()) {
      const size_t index = m_shared.findings.index_of(finding_for(rule, !edits.empty()));
      assessment.findings.push_back({index, join(evidence, "; ")});
    }
  }
}

void CommandChecker::add_staleness(const Record& record, const Plan& plan, Assessment& assessment) {
  const std::optional<Finding> stale = m_shared.hazards.finding_named("stale-object");
  std::string evidence = m_staleness.evidence(record, plan.rules);
  if (stale && !evidence.empty()) {
    assessment.findings.push_back({m_shared.findings.index_of(*stale), std::move(evidence)});
  }
}

} // namespace flagman
