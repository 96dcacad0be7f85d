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

// Runs the test until it has passed `repeat` times, or has not.
Result<Verdict> test(TestRunner& runner, const Experiment& experiment, std::string_view title,
                     size_t repeat, size_t rules_to_come) {
  Verdict verdict = Verdict::pass;
  for (size_t left = repeat; left-- > 0 && verdict == Verdict::pass;) {
    verdict = TRY(runner.run(experiment, title, (rules_to_come * repeat) + left));
  }
  return verdict;
}

// `passes` if there is something to test.
Result<Effect> build_without(Workbench& bench, const Rule& rule, const Experiment& experiment) {
  // A rule may change a module or a precompiled header, and so objects whose commands it does not.
  bench.empty_store();
  const Rebuild rebuild = TRY(bench.rebuild(experiment));
  if (!rebuild.succeeded) {
    bench.empty_store();
    TRY_STATUS(bench.install({})); // stops here if the build no longer works at all
    print_to_error(formatted("cannot build without {}; see {}\n", rule.id, rebuild.log));
    return Effect::does_not_build;
  }
  const auto was_run = [&](const Record* step) { return rebuild.records.contains(step->key()); };
  return std::ranges::any_of(experiment.steps, was_run) ? Effect::passes : Effect::not_rebuilt;
}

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
  TestRunner runner(bench, request);
  TRY_STATUS(runner.start("retest"));
  size_t to_come = experiments.size();
  if (TRY(test(runner, {}, "with all rules", request.repeat, to_come)) != Verdict::pass) {
    remove_file(bench.logbook_path()); // there is nothing to resume
    return fail("the test does not pass even with all the rules, so it cannot show which are "
                "needed; its output is in {}",
                bench.log_directory());
  }
  for (const auto& entry : experiments) {
    const Rule& rule = *entry.first;
    const Experiment& experiment = entry.second;
    const auto build = [&]() -> Result<Words> {
      const Effect built = TRY(build_without(bench, rule, experiment));
      return Words{std::string(name_of(built))};
    };
    auto effect = named<Effect>(TRY(runner.remembered("build-" + digest(rule.id), build)).front());
    --to_come;
    if (effect == Effect::passes) {
      const Verdict verdict =
          TRY(test(runner, experiment, "without " + rule.id, request.repeat, to_come));
      if (verdict != Verdict::pass) {
        effect = verdict == Verdict::cannot_tell ? Effect::cannot_tell : Effect::fails;
      }
    }
    result.rules.push_back({rule.id, rule.origin, effect});
  }
  result.test_runs = runner.runs();
  bench.empty_store();
  return success();
}

} // namespace

Result<Retest> retest(const TestRequest& request) {
  Workbench bench(TRY(BuildTool::find(request)), "retest", request.jobs);
  Retest result = {.log_directory = bench.log_directory()};
  TRY_STATUS(bench.lend([&] { return retest_on(bench, request, result); }));
  return result;
}

} // namespace flagman
