#include "inspecting/bisect/retest.hpp"

#include "support/console.hpp"
#include "support/json_writer.hpp"
#include "support/paths.hpp"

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

Effect effect_for(Verdict verdict) {
  if (verdict == Verdict::pass) {
    return Effect::passes;
  }
  return verdict == Verdict::fail ? Effect::fails : Effect::cannot_tell;
}

// The build with all its rules, or without one of them.
struct Variant {
  const Rule* rule = nullptr;
  Experiment experiment;
  Effect built = Effect::unknown;

  WantedRun run(size_t number) const {
    const std::string id = rule != nullptr ? rule->id : "";
    return {formatted("{} {}", id, number), experiment, id,
            rule != nullptr ? "without " + id : "with all rules"};
  }
};

// The first is the build with all its rules.
Result<std::vector<Variant>> variants_of(const Workbench& bench, const TestRequest& request,
                                         const Words& ids) {
  const Policy& policy = bench.tool().policy;
  const auto is_covered = [&](const Record* step) {
    return request.covers(absolute_path(step->directory, step->main_file()));
  };
  std::vector<Variant> variants = {{.built = Effect::passes}};
  for (const Rule& rule : policy.rules) {
    const bool is_wanted =
        ids.empty() ? rule.origin.file == policy.project_file : has(ids, rule.id);
    if (Experiment experiment = is_wanted ? without(rule, bench.graph()) : Experiment();
        std::ranges::any_of(experiment.steps, is_covered)) {
      variants.push_back({&rule, std::move(experiment)});
    } else if (is_wanted && !ids.empty()) {
      return fail("the rule {} changes no command of this build{}", rule.id,
                  request.only.empty() ? "" : " that --only names");
    }
  }
  return variants;
}

class Retester {
public:
  Retester(Workbench& bench, const TestRequest& request, std::vector<Variant> variants)
      : m_bench(bench), m_request(request), m_runner(bench, request),
        m_variants(std::move(variants)) {}

  Status run(Retest& result) {
    TRY_STATUS(m_runner.start("retest"));
    Status status = run_rounds();
    if (!status) {
      status = check_in_place();
    }
    for (const Variant& variant : std::span(m_variants).subspan(1)) {
      const Effect effect = final_effect_of(variant);
      result.rules.push_back({variant.rule->id, variant.rule->origin, effect});
      if (status && effect != Effect::unknown && effect_of(m_variants.front()) == Effect::passes) {
        print_to_error(formatted("Known so far: {} is {}.\n", variant.rule->id,
                                 result.rules.back().is_needed() ? "needed" : "not needed"));
      }
    }
    result.test_runs = m_runner.runs();
    result.rounds = m_runner.rounds();
    m_bench.empty_store();
    return status;
  }

private:
  size_t passes_needed() const { return m_request.repeat + m_request.confirm.value_or(0); }

  // Unknown while it needs more runs.
  Effect effect_of(const Variant& variant) const {
    Effect effect = variant.built;
    for (size_t number = 0; number < passes_needed() && variant.built == Effect::passes; ++number) {
      const std::optional<Verdict> verdict = m_runner.recall(variant.run(number).key);
      if (!verdict) {
        effect = Effect::unknown;
      } else if (verdict == Verdict::pass &&
                 !m_runner.has_reached_a_program(variant.run(number).key)) {
        return Effect::not_rebuilt;
      } else if (verdict != Verdict::pass) {
        return effect_for(*verdict);
      }
    }
    return effect;
  }

  // A pass with a copy of the program is not enough, where the test may also run the rule's code in
  // another program or in a plugin.
  static WantedRun run_in_place(const Variant& variant) {
    WantedRun run = variant.run(0);
    run.key += " in place";
    run.title += ", in the build itself";
    run.is_in_place = true;
    return run;
  }

  Effect final_effect_of(const Variant& variant) const {
    const Effect effect = effect_of(variant);
    if (effect != Effect::passes || !m_runner.may_miss_code()) {
      return effect;
    }
    const std::optional<Verdict> verdict = m_runner.recall(run_in_place(variant).key);
    return verdict ? effect_for(*verdict) : Effect::unknown;
  }

  Status check_in_place() {
    for (const Variant& variant : std::span(m_variants).subspan(1)) {
      if (final_effect_of(variant) == Effect::unknown) {
        m_bench.empty_store();
        TRY_STATUS(m_runner.run_round({run_in_place(variant)}, 0));
      }
    }
    return success();
  }

  Status build(Variant& variant) {
    const auto make = [&]() -> Result<Words> {
      const Effect built = TRY(build_without(m_bench, *variant.rule, variant.experiment));
      if (built == Effect::passes) {
        TRY_STATUS(m_runner.copy_program(variant.rule->id));
      }
      return Words{std::string(name_of(built))};
    };
    const std::string key = "build-" + digest(variant.rule->id);
    variant.built = named<Effect>(TRY(m_runner.logbook().remembered(key, make)).front());
    return success();
  }

  Status run_rounds() {
    while (true) {
      if (const Effect effect = effect_of(m_variants.front());
          effect != Effect::passes && effect != Effect::unknown) {
        remove_file(m_bench.logbook_path()); // there is nothing to resume
        return fail("the test does not pass even with all the rules, so it cannot show which are "
                    "needed; its output is in {}",
                    m_bench.log_directory());
      }
      std::vector<WantedRun> wanted;
      size_t to_come = 0;
      for (Variant& variant : m_variants) {
        if (variant.built == Effect::unknown && wanted.size() < m_request.parallel) {
          TRY_STATUS(build(variant));
        }
        const size_t runs = effect_of(variant) == Effect::unknown ? passes_needed() : 0;
        for (size_t number = 0; number < runs; ++number) {
          WantedRun run = variant.run(number);
          if (m_runner.recall(run.key)) {
            continue;
          }
          if (wanted.size() < m_request.parallel) {
            wanted.push_back(std::move(run));
          } else {
            ++to_come;
          }
        }
      }
      if (wanted.empty()) {
        return success();
      }
      TRY_STATUS(m_runner.run_round(wanted, to_come));
    }
  }

  Workbench& m_bench;
  const TestRequest& m_request;
  TestRunner m_runner;
  std::vector<Variant> m_variants;
};

} // namespace

Result<Retest> retest(const TestRequest& request, const Words& ids) {
  Workbench bench(TRY(BuildTool::find(request.build)), "retest");
  const Policy& policy = bench.tool().policy;
  for (const std::string& id : ids) {
    if (std::ranges::count(policy.rules, id, &Rule::id) == 0) {
      return fail("--rule {}: no such rule is in force; `flagman rules` lists those that are", id);
    }
  }
  Retest result = {.log_directory = bench.log_directory()};
  TRY_STATUS(bench.lend([&]() -> Status {
    std::vector<Variant> variants = TRY(variants_of(bench, request, ids));
    cancel_jobs_of(bench);
    return variants.size() == 1 ? success()
                                : Retester(bench, request, std::move(variants)).run(result);
  }));
  return result;
}

} // namespace flagman
