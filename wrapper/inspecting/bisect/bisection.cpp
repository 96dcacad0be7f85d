#include "inspecting/bisect/bisection.hpp"

#include "inspecting/bisect/build_laboratory.hpp"
#include "inspecting/bisect/caveats.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

constexpr size_t k_runs_against_chance = 12;

// `spared` gets the sources that --only leaves out.
Result<std::vector<Suspect>> suspects_of(const Workbench& bench, const TestRequest& request,
                                         const Words& tries, Words& spared) {
  LiveFacts facts;
  std::vector<Suspect> suspects =
      TRY(find_suspects(bench.graph(), bench.tool().policy, tries, facts));
  if (suspects.empty()) {
    return fail("the records of {} hold no compile whose source and object still exist",
                bench.tool().root);
  }
  for (const Suspect& suspect : suspects) {
    if (!request.covers(suspect.path)) {
      spared.push_back(suspect.path);
    }
  }
  std::erase_if(suspects, [&](const Suspect& suspect) { return !request.covers(suspect.path); });
  if (suspects.empty()) {
    return fail("--only {} matches no source of this build", join(request.only, " "));
  }
  return suspects;
}

// What the user should know of the way in which the test ran.
Words notes_on_test(const SearchResult& result, const TestRequest& request, int last_exit_status) {
  const bool has_no_cure = result.outcome == SearchOutcome::no_cure;
  const std::vector<std::pair<bool, std::string_view>> notes = {
      {result.could_not_tell,
       "The search gave up because the test kept ending with 125, which means \"cannot tell\"."},
      {has_no_cure && last_exit_status == k_exit_not_found,
       "The test ended with 127, the shell's \"command not found\"."},
      {has_no_cure && !request.only.empty(), "Only the sources that --only names were tried."},
      {result.outcome != SearchOutcome::found && request.parallel > 1 &&
           !contains(request.test, k_scratch_mark),
       "The runs of a round share the current directory. If the test writes files there, start it "
       "with `cd {scratch} &&`."},
      {result.outcome == SearchOutcome::found && request.confirm == size_t{0},
       "The cure was not confirmed, so a flaky test may have led to it."}};
  Words said;
  for (const auto& [applies, note] : notes) {
    if (applies) {
      said.emplace_back(note);
    }
  }
  return said;
}

Result<SearchResult> search_with(BuildLaboratory& laboratory, std::span<const Ladder> ladders,
                                 const TestRequest& request) {
  const SearchResult result = TRY(
      search_in_rounds({ladders, request.repeat, request.confirm}, request.parallel, laboratory));
  if (result.outcome != SearchOutcome::no_cure || result.could_not_tell ||
      request.program.empty()) {
    return result;
  }
  // "No cure" holds only if the copies were all that the test ran.
  if (!TRY(laboratory.broadest_passes(/*is_in_place=*/true, 1, 1))) {
    return result;
  }
  if (TRY(laboratory.broadest_passes(/*is_in_place=*/false, k_runs_against_chance,
                                     request.parallel))) {
    return SearchResult{.outcome = SearchOutcome::flaky};
  }
  return fail("safer options cure the test in the build itself, but not with a copy of {}. It may "
              "run other code of the build, such as a plugin that is opened by its path, or write "
              "files that its other runs write too. Search without --program and --parallel",
              request.program);
}

Status search_on(Workbench& bench, const TestRequest& request, const Words& tries,
                 Bisection& bisection) {
  cancel_jobs_of(bench);
  Words spared;
  const std::vector<Suspect> suspects = TRY(suspects_of(bench, request, tries, spared));
  std::vector<Ladder> ladders;
  Words subject = tries;
  for (const Suspect& suspect : suspects) {
    ladders.push_back(suspect.ladder);
    append(subject, Words{suspect.path, suspect.compiler.version, digest_of_file(suspect.path)});
  }

  TestRunner runner(bench, request);
  TRY_STATUS(runner.start(shell_line(subject)));
  const CureRules rules(suspects, parent_path(bisection.project_file), bench.tool().policy,
                        expiry_date(now()), spared);
  BuildLaboratory laboratory(bench, runner, suspects, rules);
  Result<SearchResult> searched = search_with(laboratory, ladders, request);
  if (!searched) {
    print_to_error(laboratory.known_so_far());
    return searched.takeError();
  }

  const SearchResult& result = *searched;
  bisection.outcome = result.outcome;
  bisection.test_runs = runner.runs();
  bisection.rounds = runner.rounds();
  bisection.suspects = suspects.size();
  bisection.rules = rules.text_for(result.cure);
  for (const auto& [file, remedies] : result.cure) {
    bisection.files.push_back(suspects[file].path);
    bisection.cures.push_back(cure_text(remedies));
    for (const Record* compile : suspects[file].compiles) {
      append(bisection.outputs, outputs_of(*compile));
      bisection.outputs.push_back(ninja_intermediate_of(*compile));
    }
  }
  bisection.notes = laboratory.notes();
  append(bisection.notes, notes_on_test(result, request, runner.last_exit_status()));
  if (result.outcome == SearchOutcome::found || result.outcome == SearchOutcome::no_cure) {
    append(bisection.notes, link_caveats(bench.graph(), result.outcome));
  }
  return success();
}

} // namespace

Result<Bisection> bisect(const TestRequest& request, const Words& tries) {
  TRY(ladder_of_tries(tries, Dialect::gcc)); // a slip here should not cost a build
  Workbench bench(TRY(BuildTool::find(request.build)), "bisect");
  Bisection bisection = {.log_directory = bench.log_directory(),
                         .project_file = bench.tool().project_file};
  TRY_STATUS(bench.lend([&] { return search_on(bench, request, tries, bisection); }));
  return bisection;
}

// A plain makefile does not know that its objects depend on a rule file, least of all on a new one.
Status write_cure(const Bisection& bisection) {
  TRY_STATUS(append_rules(bisection.project_file, bisection.rules));
  for (const std::string& output : bisection.outputs) {
    if (is_ninja_fortran_intermediate(output)) {
      remove_file(output);
    } else {
      date_back(output);
    }
  }
  return success();
}

} // namespace flagman
