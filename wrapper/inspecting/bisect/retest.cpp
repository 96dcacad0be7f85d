#include "inspecting/bisect/retest.hpp"

#include "support/console.hpp"
#include "support/json_writer.hpp"

#include <algorithm>

namespace flagman {
namespace {

using Effect = RetestedRule::Effect;

bool was_changed_by(const Record& record, const Rule& rule) {
  const auto applied = std::ranges::find(record.rules, rule.id, &AppliedRule::id);
  const auto is_change = [](const Edit& edit) {
    return edit.action != Action::warn && edit.action != Action::deny;
  };
  return applied != record.rules.end() && std::ranges::any_of(applied->edits, is_change);
}

Experiment without(const Rule& rule, const BuildGraph& graph) {
  JsonWriter id(0, Masking::none); // a JSON string is a TOML string too
  id.value(rule.id);
  Experiment experiment = {.rules = formatted("disable = [{}]\n", id.take())};
  for (const auto& [key, record] : graph.records()) {
    // Under Ninja, a macro for Fortran changes only the step that preprocesses.
    const auto preprocess = graph.records().find(ninja_intermediate_of(record));
    const bool has_changed_input =
        preprocess != graph.records().end() && was_changed_by(preprocess->second, rule);
    if (record.step != Step::preprocess && (was_changed_by(record, rule) || has_changed_input)) {
      experiment.steps.push_back(&record);
    }
  }
  return experiment;
}

class Retester {
public:
  Retester(Workbench& bench, TestRunner runner, size_t repeat)
      : m_bench(bench), m_runner(std::move(runner)), m_repeat(repeat) {}

  size_t runs() const { return m_runner.runs(); }

  Result<Verdict> test(const Experiment& experiment, std::string_view title, size_t rules_to_come) {
    Verdict verdict = Verdict::pass;
    for (size_t left = m_repeat; left-- > 0 && verdict == Verdict::pass;) {
      verdict = TRY(m_runner.run(experiment, title, (rules_to_come * m_repeat) + left));
    }
    return verdict;
  }

  Result<Effect> try_without(const Rule& rule, const Experiment& experiment, size_t to_come) {
    const std::string key = "build-" + digest(rule.id);
    if (m_runner.logbook().find(key) == nullptr) {
      TRY_STATUS(m_runner.logbook().add(key, {std::string(name_of(TRY(build(rule, experiment))))}));
    }
    if (const auto built = named<Effect>(m_runner.logbook().find(key)->front());
        built != Effect::passes) {
      return built;
    }
    const Verdict verdict = TRY(test(experiment, "without " + rule.id, to_come));
    if (verdict == Verdict::cannot_tell) {
      return Effect::cannot_tell;
    }
    return verdict == Verdict::pass ? Effect::passes : Effect::fails;
  }

private:
  // `passes` if there is something to test.
  Result<Effect> build(const Rule& rule, const Experiment& experiment) {
    // A rule may change a module or a precompiled header, and so objects whose commands it does
    // not.
    m_bench.empty_store();
    const Rebuild rebuild = TRY(m_bench.rebuild(experiment));
    if (!rebuild.succeeded) {
      m_bench.empty_store();
      TRY_STATUS(m_bench.install({})); // stops here if the build no longer works at all
      print_to_error(formatted("cannot build without {}; see {}\n", rule.id, rebuild.log));
      return Effect::does_not_build;
    }
    const auto was_run = [&](const Record* step) { return rebuild.records.contains(step->key()); };
    return std::ranges::any_of(experiment.steps, was_run) ? Effect::passes : Effect::not_rebuilt;
  }

  Workbench& m_bench;
  TestRunner m_runner;
  size_t m_repeat;
};

Status retest_on(Workbench& bench, const TestRequest& request, Retest& result) {
  const Policy& policy = bench.tool().policy;
  std::vector<std::pair<const Rule*, Experiment>> experiments;
  for (const Rule& rule : policy.rules) {
    if (rule.origin.file != policy.project_file) {
      continue;
    }
    if (Experiment experiment = without(rule, bench.graph()); !experiment.steps.empty()) {
      experiments.emplace_back(&rule, std::move(experiment));
    }
  }
  if (experiments.empty()) {
    return success();
  }
  Retester retester(bench, TRY(TestRunner::start(bench, request, "retest")), request.repeat);
  size_t to_come = experiments.size();
  if (TRY(retester.test({}, "with all rules", to_come)) != Verdict::pass) {
    remove_file(bench.logbook_path()); // there is nothing to resume
    return fail("the test does not pass even with all the rules, so it cannot show which are "
                "needed; its output is in {}",
                bench.log_directory());
  }
  for (const auto& [rule, experiment] : experiments) {
    const Effect effect = TRY(retester.try_without(*rule, experiment, --to_come));
    result.rules.push_back({rule->id, rule->origin, effect});
  }
  result.test_runs = retester.runs();
  bench.empty_store();
  return success();
}

} // namespace

Result<Retest> retest(const TestRequest& request) {
  Workbench bench(TRY(BuildTool::find(request.build, request.make, request.jobs)), "retest",
                  request.jobs);
  Retest result = {.log_directory = bench.log_directory()};
  TRY_STATUS(bench.lend([&] { return retest_on(bench, request, result); }));
  return result;
}

} // namespace flagman
