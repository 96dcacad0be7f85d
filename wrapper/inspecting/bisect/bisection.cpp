#include "inspecting/bisect/bisection.hpp"

#include "inspecting/bisect/build_oracle.hpp"
#include "inspecting/bisect/caveats.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Both builds of the cured files count, since safer options may keep a function that was inlined.
Result<Words> caveats_on_cure(Workbench& bench, const BuildOracle& oracle,
                              std::span<const Suspect> suspects, const Treatment& cure) {
  const auto has_templates = [](const Suspect& suspect) {
    return listed("c++ cuda hip", suspect.compiles.front()->language);
  };
  if (std::ranges::none_of(suspects, has_templates)) {
    return Words();
  }
  InlineFunctions functions;
  TRY_STATUS(bench.install(oracle.experiment_for(cure)));
  add_inline_functions(suspects, cure, functions);
  TRY_STATUS(bench.install({}));
  add_inline_functions(suspects, cure, functions);
  return header_caveats(suspects, functions);
}

void describe_cure(Bisection& bisection, std::span<const Suspect> suspects, const Treatment& cure) {
  for (const auto& [file, remedies] : cure) {
    bisection.files.push_back(suspects[file].path);
    bisection.cures.push_back(cure_text(remedies));
    for (const Record* compile : suspects[file].compiles) {
      append(bisection.outputs, outputs_of(*compile));
      bisection.outputs.push_back(ninja_intermediate_of(*compile));
    }
  }
}

Status search_on(Workbench& bench, const TestRequest& request, const Words& tries,
                 Bisection& bisection) {
  const Policy& policy = bench.tool().policy;
  LiveFacts facts;
  const std::vector<Suspect> suspects = TRY(find_suspects(bench.graph(), policy, tries, facts));
  if (suspects.empty()) {
    return fail("the records of {} hold no compile whose source and object still exist",
                bench.tool().root);
  }
  std::vector<Ladder> ladders;
  Words subject = tries;
  for (const Suspect& suspect : suspects) {
    ladders.push_back(suspect.ladder);
    append(subject, Words{suspect.path, suspect.compiler.version});
    subject.push_back(digest(read_file_or_empty(suspect.path)));
  }

  TestRunner runner = TRY(TestRunner::start(bench, request, shell_line(subject)));
  const CureRules rules(suspects, parent_path(bisection.project_file), policy, expiry_date(now()));
  BuildOracle oracle(bench, runner, suspects, rules);
  const SearchResult result = TRY(search_for_cure(ladders, oracle, request.repeat));

  bisection.outcome = result.outcome;
  bisection.test_runs = result.test_runs;
  bisection.suspects = suspects.size();
  bisection.rules = rules.text_for(result.cure);
  describe_cure(bisection, suspects, result.cure);
  bisection.notes = oracle.notes();
  if (result.outcome == SearchOutcome::found) {
    append(bisection.notes, TRY(caveats_on_cure(bench, oracle, suspects, result.cure)));
  }
  if (result.could_not_tell) {
    bisection.notes.emplace_back(
        "The search gave up because the test kept ending with 125, which means \"cannot tell\".");
  } else if (result.outcome == SearchOutcome::no_cure &&
             runner.last_exit_status() == k_exit_not_found) {
    bisection.notes.emplace_back("The test ended with 127, the shell's \"command not found\".");
  }
  if (result.outcome == SearchOutcome::found || result.outcome == SearchOutcome::no_cure) {
    append(bisection.notes, link_caveats(bench.graph(), result.outcome));
  }
  return success();
}

} // namespace

Result<Bisection> bisect(const TestRequest& request, const Words& tries) {
  TRY(ladder_of_tries(tries, Dialect::gcc)); // a slip here should not cost a build
  Workbench bench(TRY(BuildTool::find(request.build, request.make, request.jobs)), "bisect",
                  request.jobs);
  Bisection bisection = {.log_directory = bench.log_directory(),
                         .project_file = bench.tool().policy.project_file};
  if (bisection.project_file.empty()) {
    bisection.project_file = bench.tool().new_project_file;
  }
  TRY_STATUS(bench.lend([&] { return search_on(bench, request, tries, bisection); }));
  return bisection;
}

// A plain makefile does not know that its objects depend on a rule file, least of all on a new one.
Status write_cure(const Bisection& bisection) {
  TRY_STATUS(append_rules(bisection.project_file, bisection.rules));
  for (const std::string& output : bisection.outputs) {
    if (is_ninja_fortran_intermediate(output)) {
      remove_file(output);
    } else if (is_regular_file(output)) {
      TRY_STATUS(touch_file(output, k_outdated_time));
    }
  }
  return success();
}

} // namespace flagman
