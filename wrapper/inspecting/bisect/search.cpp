#include "inspecting/bisect/search.hpp"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <bit>

namespace flagman {
namespace {

using Files = std::vector<size_t>;

constexpr size_t k_opening_checks = 2;
// Each check halves the chance that a test which tosses a coin gets a file blamed. A short search
// is the likeliest to be such luck, so the closing checks take what it leaves of a budget.
constexpr size_t k_run_budget = 25;
constexpr size_t k_fewest_closing_checks = 10;
constexpr size_t k_most_closing_checks = 16;
// How often a check is made before "cannot tell" is taken for the answer.
constexpr size_t k_attempts = 3;
// A build stops at its first errors, so each round may show only a few files that do not compile.
constexpr size_t k_most_broken_rounds = 8;
constexpr size_t k_usual_narrowing_runs = 3;
// A trial swaps in each file that it treats. So the files below the suspects are worth a run to
// clear once they are this many, and this many times the suspects.
constexpr size_t k_many_files = 128;
constexpr size_t k_many_times = 4;

// The chances of a pass, by which a round chooses its runs. They bear on no result.
constexpr double k_expected = 0.98;
constexpr double k_unexpected = 1 - k_expected;
constexpr double k_likely = 0.8;
constexpr double k_even = 0.5;
constexpr double k_chance_of_rung = 0.35;

size_t halvings(size_t count) {
  return static_cast<size_t>(std::bit_width(std::max<size_t>(count, 1) - 1));
}

Treatment only(const Treatment& treatment, const Files& files) {
  Treatment part;
  for (const size_t file : files) {
    part[file] = treatment.at(file);
  }
  return part;
}

class Search {
public:
  Search(const SearchSettings& settings, Oracle& oracle)
      : m_ladders(settings.ladders), m_oracle(oracle), m_repeat(settings.repeat),
        m_checks(settings.checks) {}

  Result<SearchResult> run() {
    SearchOutcome outcome = TRY(search());
    if (outcome == SearchOutcome::no_cure && m_has_wavered) {
      outcome = SearchOutcome::flaky;
    }
    if (outcome != SearchOutcome::found) {
      m_cure.clear();
    }
    return SearchResult{outcome, m_cure, m_gave_up};
  }

private:
  Result<SearchOutcome> search() {
    m_trials_to_come = k_opening_checks + 1 + halvings(m_ladders.size()) + k_usual_narrowing_runs;
    if (const std::optional<SearchOutcome> ended = TRY(check_that_it_fails())) {
      return *ended;
    }
    if (!TRY(cure_all_files())) {
      return SearchOutcome::no_cure;
    }
    m_cure = only(m_cure, TRY(find_needed_files()));
    m_trials_to_come = m_cure.size() * k_usual_narrowing_runs;
    for (const auto& [file, broad] : Treatment(m_cure)) {
      m_oracle.take_note({.passing = m_cure});
      m_cure[file] = TRY(narrowest_cure(file));
    }
    m_oracle.take_note({.passing = m_cure, .is_narrowest = true});
    return confirm();
  }

  size_t closing_checks() const {
    const size_t spent = (m_runs / m_repeat) + m_trials_to_come;
    return m_checks.value_or(std::clamp(k_run_budget - std::min(spent, k_run_budget),
                                        k_fewest_closing_checks, k_most_closing_checks));
  }

  // Takes the trial that is about to run off the estimate, and returns the tests that follow it.
  size_t count_off_trial() {
    m_trials_to_come = std::max<size_t>(m_trials_to_come, 1);
    const size_t checks = closing_checks();
    return --m_trials_to_come + checks;
  }

  // Up to `m_repeat` runs, which end at the first that does not pass.
  Result<Verdict> test(Question question, size_t tests_to_come) {
    const std::string series = question.key + question.identity;
    for (size_t done = 0; done < m_repeat; ++done) {
      ++m_runs;
      question.key = formatted("{} {}", series, ++m_asked[series]);
      question.runs_to_come = ((tests_to_come + 1) * m_repeat) - done - 1;
      if (const Verdict verdict = TRY(m_oracle.answer(question)); verdict != Verdict::pass) {
        m_has_wavered = m_has_wavered || (verdict == Verdict::fail && done > 0);
        return verdict;
      }
      question.chance_of_pass = k_expected;
    }
    return Verdict::pass;
  }

  Result<Verdict> check(const Question& question, size_t tests_to_come) {
    for (size_t attempt = 0; attempt < k_attempts; ++attempt) {
      if (const Verdict verdict = TRY(test(question, tests_to_come));
          verdict != Verdict::cannot_tell) {
        return verdict;
      }
    }
    m_gave_up = true;
    return Verdict::cannot_tell;
  }

  // Code that has been tested is not tested again, whichever options led to it.
  Result<Verdict> verdict_on(const Treatment& treatment, double chance_of_pass) {
    const TrialBuild build = TRY(m_oracle.build(treatment));
    if (!build.succeeded) {
      return Verdict::cannot_tell;
    }
    if (!m_verdicts.contains(build.identity)) {
      const Question question = {treatment, build.identity, "", chance_of_pass};
      const size_t to_come = count_off_trial();
      Verdict verdict = TRY(test(question, to_come));
      if (verdict == Verdict::cannot_tell) {
        verdict = TRY(test(question, to_come)); // the machine may have been at fault
      }
      m_verdicts[build.identity] = verdict;
    }
    return m_verdicts[build.identity];
  }

  Result<bool> passes(const Treatment& treatment, double chance_of_pass) {
    return TRY(verdict_on(treatment, chance_of_pass)) == Verdict::pass;
  }

  // Nothing if it does fail.
  Result<std::optional<SearchOutcome>> check_that_it_fails() {
    size_t failures = 0;
    for (size_t i = 0; i < k_opening_checks; ++i) {
      const Verdict verdict = TRY(check({.chance_of_pass = k_unexpected}, count_off_trial()));
      if (verdict == Verdict::cannot_tell) {
        return SearchOutcome::no_cure;
      }
      failures += verdict == Verdict::fail ? 1 : 0;
    }
    if (failures == 0) {
      return SearchOutcome::passes;
    }
    if (failures < k_opening_checks) {
      return SearchOutcome::flaky;
    }
    m_verdicts[""] = Verdict::fail;
    m_oracle.take_note({});
    return std::nullopt;
  }

  // Leaves in `m_cure` the files whose code the first successful of the safest cures changes.
  Result<bool> cure_all_files() {
    size_t levels = 0;
    for (const Ladder& ladder : m_ladders) {
      levels = std::max(levels, ladder.safest.size());
    }
    for (size_t level = 0; level < levels; ++level) {
      Treatment all;
      for (size_t file = 0; file < m_ladders.size(); ++file) {
        if (const std::vector<Cure>& safest = m_ladders[file].safest; !safest.empty()) {
          all[file] = safest[std::min(level, safest.size() - 1)];
        }
      }
      const TrialBuild build = TRY(build_what_compiles(all));
      if (build.succeeded && TRY(passes(all, k_expected))) {
        m_cure = only(all, Files(build.changed.begin(), build.changed.end()));
        return !m_cure.empty();
      }
    }
    return false;
  }

  // Takes the files that do not compile with their cure out of the treatment.
  Result<TrialBuild> build_what_compiles(Treatment& treatment) {
    TrialBuild build = TRY(m_oracle.build(treatment));
    for (size_t round = 0; round < k_most_broken_rounds && !build.broken.empty(); ++round) {
      std::erase_if(treatment, [&](const auto& file) { return build.broken.contains(file.first); });
      build = TRY(m_oracle.build(treatment));
    }
    return build;
  }

  Result<Verdict> verdict_with(Files needed, std::span<const size_t> more, double chance_of_pass) {
    append(needed, more);
    return verdict_on(only(m_cure, needed), chance_of_pass);
  }

  void note_suspects(Files needed, const Files& candidates, const Files& among) {
    append(needed, candidates);
    m_oracle.take_note({only(m_cure, needed), among});
  }

  // The test passes when the needed files and all the candidates are cured. Each round finds the
  // shortest run of candidates that does as well, whose last file must therefore be needed.
  Result<Files> find_needed_files() {
    Files needed;
    const auto cured = llvm::make_first_range(m_cure);
    Files candidates(cured.begin(), cured.end());
    while (!candidates.empty()) {
      size_t too_few = 0;
      bool may_clear = true;
      while (candidates.size() - too_few > 1) {
        const Files among(candidates.begin() + static_cast<ptrdiff_t>(too_few), candidates.end());
        note_suspects(needed, candidates, among);
        if (may_clear && too_few >= std::max(k_many_files, k_many_times * among.size())) {
          may_clear = false;
          if (TRY(verdict_with(needed, among, k_likely)) == Verdict::pass) {
            candidates = among;
            too_few = 0;
          }
        }
        m_trials_to_come = halvings(candidates.size() - too_few) + 1 +
                           ((needed.size() + 1) * k_usual_narrowing_runs);
        const size_t middle = (too_few + candidates.size()) / 2;
        const Verdict verdict =
            TRY(verdict_with(needed, std::span(candidates).first(middle), k_even));
        if (verdict == Verdict::cannot_tell) {
          append(candidates, needed);
          return thin_out(candidates);
        }
        if (verdict == Verdict::pass) {
          candidates.resize(middle);
        } else {
          too_few = middle;
        }
      }
      note_suspects(needed, candidates, {candidates.back()});
      needed.push_back(candidates.back());
      candidates.pop_back();
      if (TRY(verdict_with(needed, {}, k_likely)) == Verdict::pass) {
        break;
      }
    }
    return needed;
  }

  // Slower than bisection, but it needs no verdict on any one trial: it leaves out ever smaller
  // parts, for good whenever the test still passes.
  Result<Files> thin_out(Files files) {
    Files proven; // the last round's files without which the test failed
    for (size_t part = files.size(); part > 1;) {
      part = (part + 1) / 2;
      proven.clear();
      for (size_t start = 0; start < files.size();) {
        m_trials_to_come = (2 * halvings(part)) + 1 + k_usual_narrowing_runs;
        const std::span<const size_t> all = files;
        Files rest(all.begin(), all.begin() + static_cast<ptrdiff_t>(start));
        append(rest, all.subspan(std::min(start + part, all.size())));
        const Verdict verdict = TRY(verdict_with(rest, {}, k_even));
        if (verdict == Verdict::pass) {
          files = std::move(rest);
          continue;
        }
        if (verdict == Verdict::fail) {
          proven.push_back(files[start]);
        }
        start += part;
      }
    }
    // The others may be testable only if all or none of them are cured.
    if (TRY(verdict_with(proven, {}, k_even)) == Verdict::pass) {
      return proven;
    }
    return files;
  }

  // The file gets `cure` and `others`, and the other needed files are cured as they are so far.
  Result<bool> cures(size_t file, const Cure& cure, const Cure& others, double chance) {
    Treatment treatment = m_cure;
    treatment[file] = cure;
    append(treatment[file], others);
    return passes(treatment, chance);
  }

  Result<Cure> narrowest_cure(size_t file) {
    if (Cure narrow = TRY(climb(file, {})); !narrow.empty()) {
      return narrow;
    }
    // No rung will do alone. One may still take the place of the first remedy, which is the level.
    const Cure broad = TRY(fewest_remedies(file, m_cure[file], {}));
    const Cure others(broad.begin() + 1, broad.end());
    Cure narrow = TRY(climb(file, others));
    if (narrow.empty()) {
      return broad;
    }
    append(narrow, others);
    return narrow;
  }

  // Empty if no rung cures.
  Result<Cure> climb(size_t file, const Cure& others) {
    for (const Cure& rung : m_ladders[file].rungs) {
      if (TRY(cures(file, rung, others, k_chance_of_rung))) {
        return fewest_remedies(file, rung, others);
      }
    }
    return Cure();
  }

  Result<Cure> fewest_remedies(size_t file, Cure cure, const Cure& others) {
    auto untried = static_cast<double>(cure.size());
    for (const Remedy& remedy : cure) {
      untried -= 1;
      if (cure.size() == 1 || TRY(cures(file, {remedy}, others, k_likely / (untried + 1)))) {
        return Cure{remedy};
      }
    }
    for (size_t i = cure.size(); i-- > 0 && cure.size() > 2;) {
      Cure rest = cure;
      rest.erase(rest.begin() + static_cast<ptrdiff_t>(i));
      if (TRY(cures(file, rest, others, k_even))) {
        cure = std::move(rest);
      }
    }
    return cure;
  }

  // The turns grow: the cured build once, the uncured twice, the cured three times. That needs few
  // rebuilds, and a test that fails every second or third run cannot keep step with it.
  Result<SearchOutcome> confirm() {
    m_trials_to_come = 0;
    // With keys of their own, since an earlier run would not show that the machine has changed.
    const std::string identity = TRY(m_oracle.build(m_cure)).identity;
    const std::string series = formatted("check of {} by ", identity);
    const Question cured = {m_cure, identity, series, k_expected, true};
    const Question uncured = {{}, "", series, k_unexpected, true};
    size_t left = closing_checks();
    for (size_t turn = 1; left > 0; ++turn) {
      const bool is_cured = turn % 2 == 1;
      for (size_t i = 0; i < turn && left > 0; ++i) {
        const Verdict verdict = TRY(check(is_cured ? cured : uncured, --left));
        if (verdict == Verdict::cannot_tell) {
          return SearchOutcome::no_cure;
        }
        if ((verdict == Verdict::pass) != is_cured) {
          return SearchOutcome::flaky;
        }
      }
    }
    return SearchOutcome::found;
  }

  std::span<const Ladder> m_ladders;
  Oracle& m_oracle;
  size_t m_repeat;
  std::optional<size_t> m_checks;

  Treatment m_cure;                          // the least that is known to pass
  std::map<std::string, Verdict> m_verdicts; // by the identity of the build
  std::map<std::string, size_t> m_asked;     // how many runs there were, by their series
  size_t m_runs = 0;
  size_t m_trials_to_come = 0; // before the closing checks; only an estimate
  bool m_has_wavered = false;  // one build has both passed and failed
  bool m_gave_up = false;
};

} // namespace

Result<SearchResult> search_for_cure(const SearchSettings& settings, Oracle& oracle) {
  return Search(settings, oracle).run();
}

} // namespace flagman
