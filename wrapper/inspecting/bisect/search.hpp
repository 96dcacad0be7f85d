// The search for a cure, as an algorithm over an oracle. It knows files only by their numbers.
//
//   1. The test has to fail twice on the build as it stands.
//   2. All files get their safest options, and the test has to pass.
//   3. Bisection finds a set of files that need those options, none of which can be spared.
//   4. For each of these files, the ladder is climbed from its narrowest rung until one cures.
//   5. The cured and the uncured build take turns, and must pass and fail each time.
//
// It asks one question at a time, and the same answers lead to the same questions. So an oracle
// that remembers can resume a search, and rounds.hpp can see which questions may come next.
#pragma once

#include "inspecting/bisect/ladder.hpp"
#include "support/names.hpp"

#include <map>
#include <set>

namespace flagman {

// The files whose commands are changed, and how. Empty for the build as it stands.
using Treatment = std::map<size_t, Cure>;

enum class Verdict : uint8_t { unknown, pass, fail, cannot_tell };

constexpr auto names_of(Verdict) {
  return std::to_array<std::string_view>({"", "pass", "fail", "cannot-tell"});
}

// What came of building with a treatment.
struct TrialBuild {
  bool succeeded = false;
  // Equal for builds whose code is the same, and empty if that is the untreated build's.
  std::string identity;
  std::set<size_t> changed; // the treated files whose code differs from the untreated
  std::set<size_t> broken;  // the treated files that did not compile
};

// One run of the test.
struct Question {
  Treatment treatment;
  std::string identity; // of its build
  std::string key;      // the same wherever a search would take the same run for its answer
  double chance_of_pass = 0;
  bool confirms = false;   // it belongs to step 5
  size_t runs_to_come = 0; // an estimate, which does not count this run
};

// What a search knows so far.
struct Lead {
  Treatment passing;         // the least with which the test has passed
  std::vector<size_t> among; // the files of which one is sure to be needed, during step 3
  bool is_narrowest = false; // so that only step 5 remains
};

class Oracle {
public:
  virtual ~Oracle() = default;

  virtual Result<TrialBuild> build(const Treatment& treatment) = 0;
  virtual Result<Verdict> answer(const Question& question) = 0;
  virtual void take_note(const Lead& /*lead*/) {}
};

struct SearchSettings {
  std::span<const Ladder> ladders; // one for each file
  size_t repeat = 1;               // the passes in a row after which a treatment counts as passing
  std::optional<size_t> checks;    // in step 5; by default, more for a shorter search
};

enum class SearchOutcome : uint8_t { unknown, found, passes, no_cure, flaky };

constexpr auto names_of(SearchOutcome) {
  return std::to_array<std::string_view>({"", "found", "passes", "no-cure", "flaky"});
}

struct SearchResult {
  SearchOutcome outcome = SearchOutcome::unknown;
  Treatment cure;              // empty unless one was found
  bool could_not_tell = false; // the search gave up because the test kept saying so
};

Result<SearchResult> search_for_cure(const SearchSettings& settings, Oracle& oracle);

} // namespace flagman
