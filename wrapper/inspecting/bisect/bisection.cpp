#include "inspecting/bisect/bisection.hpp"

#include "inspecting/bisect/caveats.hpp"
#include "inspecting/bisect/cure_rules.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_most_named_files = 3;
constexpr size_t k_longest_shown_cure = 40;

std::string key_of(const Treatment& treatment) {
  std::string text;
  for (const auto& [file, cure] : treatment) {
    text += formatted("{} {}\n", file, cure_text(cure));
  }
  return "build-" + digest(text);
}

// In the logbook: "built" or "failed", "=IDENTITY", then "+FILE" if changed and "-FILE" if broken.
Words words_of(const TrialBuild& build) {
  Words words = {build.succeeded ? "built" : "failed", "=" + build.identity};
  for (const size_t file : build.changed) {
    words.push_back(formatted("+{}", file));
  }
  for (const size_t file : build.broken) {
    words.push_back(formatted("-{}", file));
  }
  return words;
}

TrialBuild build_of(const Words& words) {
  TrialBuild build = {.succeeded = words.front() == "built"};
  for (const std::string& word : words) {
    size_t file = 0;
    if (word.starts_with('=')) {
      build.identity = word.substr(1);
    } else if (llvm::to_integer(word.substr(1), file, 10)) {
      (word.starts_with('+') ? build.changed : build.broken).insert(file);
    }
  }
  return build;
}

// Without what may differ between two runs of one makefile: the compiler's directory, and the
// value of a macro, which may be the time.
Words lasting_words(Words words) {
  words.front() = std::string(file_name(words.front()));
  for (std::string& word : words) {
    if (word.starts_with("-D")) {
      word = word.substr(0, word.find('='));
    }
  }
  return words;
}

Words written_rules_of(const Record& record, std::string_view trials) {
  Words ids;
  for (const AppliedRule& rule : record.rules) {
    if (rule.origin.file.starts_with('/') && !rule.origin.file.starts_with(trials)) {
      ids.push_back(rule.id);
    }
  }
  return ids;
}

std::string some_of(const std::set<std::string>& paths) {
  if (paths.size() == 1) {
    return *paths.begin();
  }
  return formatted("{} and {}", *paths.begin(), counted(paths.size() - 1, "other file"));
}

// Answers a search's questions with a real build and a real test.
class BuildOracle : public Oracle {
public:
  BuildOracle(Workbench& bench, TestRunner& runner, std::span<const Suspect> suspects,
              const CureRules& rules)
      : m_bench(bench), m_runner(runner), m_suspects(suspects), m_rules(rules) {}

  Result<TrialBuild> build(const Treatment& treatment) override {
    if (treatment.empty()) {
      return TrialBuild{.succeeded = true};
    }
    const auto make_it = [&]() -> Result<Words> { return words_of(TRY(make(treatment))); };
    const TrialBuild build = build_of(TRY(m_runner.remembered(key_of(treatment), make_it)));
    m_has_changed_code = m_has_changed_code || !build.changed.empty();
    if (build.succeeded) {
      m_compiled.insert(treatment.begin(), treatment.end());
    }
    return build;
  }

  Result<Verdict> test(const Treatment& treatment, size_t runs_to_come) override {
    return m_runner.run(experiment_for(treatment), title_of(treatment), runs_to_come);
  }

  Experiment experiment_for(const Treatment& treatment) const {
    Experiment experiment = {.rules = m_rules.text_for(treatment)};
    std::set<const Record*> seen;
    for (const auto& [file, cure] : treatment) {
      for (const Record* compile : m_suspects[file].compiles) {
        if (!seen.insert(compile).second) {
          continue;
        }
        experiment.steps.push_back(compile);
        // Each Fortran module is there already, and no ladder changes one.
        if (!m_compiled.contains({file, cure})) {
          experiment.unordered.push_back(compile);
        }
      }
    }
    return experiment;
  }

  // What the trials showed besides their verdicts, in sentences for the user.
  Words notes() const {
    Words notes;
    if (!m_skipped.empty()) {
      notes.push_back(formatted("{} stayed out of the search, because `{}` does not compile them.",
                                some_of(m_skipped), m_bench.tool().command));
    }
    if (!m_other_rules.empty()) {
      notes.push_back(formatted("{} had been built under other rules than those now in force, so "
                                "the trials changed more than they say. Rebuild from clean first.",
                                some_of(m_other_rules)));
    }
    if (!m_failed_logs.empty()) {
      notes.push_back(formatted("{} did not build; see {}.", counted(m_failed_logs.size(), "trial"),
                                *m_failed_logs.begin()));
    } else if (!m_compiled.empty() && !m_has_changed_code) {
      notes.emplace_back("The options that were tried changed the code of no object. They were in "
                         "effect already, or the compiler ignores them.");
    }
    return notes;
  }

private:
  std::string title_of(const Treatment& treatment) const {
    if (treatment.empty()) {
      return "the build as it stands";
    }
    Words each;
    std::set<std::string> cures;
    for (const auto& [file, cure] : treatment) {
      cures.insert(cure_text(cure));
      each.push_back(formatted("{} with {}", file_name(m_suspects[file].path), cure_text(cure)));
    }
    if (each.size() == 1 || (each.size() <= k_most_named_files && cures.size() > 1)) {
      return join(each, ", ");
    }
    const bool is_short = cures.size() == 1 && cures.begin()->size() <= k_longest_shown_cure;
    return formatted("{} of {} files with {}", each.size(), m_suspects.size(),
                     is_short ? *cures.begin() : "safer options");
  }

  Result<TrialBuild> make(const Treatment& treatment) {
    const Experiment experiment = experiment_for(treatment);
    if (experiment.unordered.size() > k_most_named_files) {
      print_to_error(formatted("compiling {}\n", title_of(treatment)));
    }
    const Rebuild rebuild = TRY(m_bench.rebuild(experiment));
    TRY_STATUS(check_commands(rebuild));
    if (!rebuild.succeeded) {
      return explain_failure(treatment, rebuild);
    }
    return examine(treatment, rebuild);
  }

  // A trial proves something only if the cure is all that differs.
  Status check_commands(const Rebuild& rebuild) {
    const std::string_view trials = parent_path(m_bench.log_directory());
    for (const auto& [key, now] : rebuild.records) {
      const auto known = m_bench.graph().records().find(key);
      if (known == m_bench.graph().records().end() || now.step != Step::compile) {
        continue;
      }
      const Record& before = known->second;
      if (lasting_words(now.asked) != lasting_words(before.asked)) {
        return fail(
            "`{}` does not compile as this build did; give --make the command that made it\n"
            "  recorded: {}\n  now:      {}",
            m_bench.tool().command, shell_line(before.asked), shell_line(now.asked));
      }
      if (written_rules_of(now, trials) != written_rules_of(before, trials)) {
        m_other_rules.insert(key);
      }
    }
    return success();
  }

  Result<TrialBuild> examine(const Treatment& treatment, const Rebuild& rebuild) {
    TrialBuild build = {.succeeded = true};
    Variables changed_codes;
    size_t skipped = 0;
    for (const auto& [file, cure] : treatment) {
      const Suspect& suspect = m_suspects[file];
      const auto was_run = [&](const Record* step) {
        return rebuild.records.contains(step->key());
      };
      if (std::ranges::none_of(suspect.compiles, was_run)) {
        m_skipped.insert(suspect.path);
        ++skipped;
      }
      for (const Record* compile : suspect.compiles) {
        for (const std::string& output : was_run(compile) ? outputs_of(*compile) : Words{}) {
          // A makefile may remove an object once it is linked.
          const std::string code = optional_of(code_digest(output)).value_or(key_of(treatment));
          if (code != m_runner.untreated_code(output)) {
            changed_codes[output] = code;
            build.changed.insert(file);
          }
        }
      }
    }
    if (skipped == treatment.size()) {
      return fail("`{}` did not compile {} again, although it is out of date; give --make the "
                  "command that made this build",
                  m_bench.tool().command, some_of(m_skipped));
    }
    for (const auto& [output, code] : changed_codes) {
      build.identity = digest(build.identity + output + code);
    }
    return build;
  }

  Result<TrialBuild> explain_failure(const Treatment& treatment, const Rebuild& rebuild) {
    TrialBuild build;
    for (const auto& [file, cure] : treatment) {
      for (const Record* compile : m_suspects[file].compiles) {
        const auto ran = rebuild.records.find(compile->key());
        if (ran != rebuild.records.end() && ran->second.failed()) {
          build.broken.insert(file);
        }
      }
    }
    if (build.broken.empty()) {
      TRY_STATUS(m_bench.install({})); // stops the search if the build no longer works at all
    }
    m_failed_logs.insert(rebuild.log);
    print_to_error(formatted("cannot build {}; see {}\n", title_of(treatment), rebuild.log));
    return build;
  }

  Workbench& m_bench;
  TestRunner& m_runner;
  std::span<const Suspect> m_suspects;
  const CureRules& m_rules;

  std::set<std::pair<size_t, Cure>> m_compiled;
  std::set<std::string> m_skipped;     // sources that the build tool does not compile
  std::set<std::string> m_other_rules; // sources that were built under other rules than today's
  std::set<std::string> m_failed_logs;
  bool m_has_changed_code = false;
};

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
    append(subject, Words{suspect.path, suspect.compiler.version, digest_of_file(suspect.path)});
  }

  TestRunner runner(bench, request);
  TRY_STATUS(runner.start(shell_line(subject)));
  const CureRules rules(suspects, parent_path(bisection.project_file), policy, expiry_date(now()));
  BuildOracle oracle(bench, runner, suspects, rules);
  const SearchResult result = TRY(search_for_cure(ladders, oracle, request.repeat));

  bisection.outcome = result.outcome;
  bisection.test_runs = result.test_runs;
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
  bisection.notes = oracle.notes();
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
  Workbench bench(TRY(BuildTool::find(request)), "bisect", request.jobs);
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
    } else if (is_regular_file(output)) {
      TRY_STATUS(touch_file(output, k_outdated_time));
    }
  }
  return success();
}

} // namespace flagman
