// The search for a cure, as an algorithm over an oracle. It knows files only by their numbers.
//
//   1. The test has to fail twice on the build as it stands.
//   2. All files get their safest options, and the test has to pass.
//   3. Bisection finds a set of files that need those options, none of which can be spared.
//   4. For each of these files, the ladder is climbed from its narrowest rung until one cures.
//   5. The cured and the uncured build take turns, and must pass and fail each time.
//
// The same answers lead to the same questions, so an oracle that remembers can resume a search.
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

class Oracle {
public:
  virtual ~Oracle() = default;

  virtual Result<TrialBuild> build(const Treatment& treatment) = 0;
  // Runs the test once more. `runs_to_come` is an estimate, and does not count this run.
  virtual Result<Verdict> test(const Treatment& treatment, size_t runs_to_come) = 0;
};

enum class SearchOutcome : uint8_t { unknown, found, passes, no_cure, flaky };

constexpr auto names_of(SearchOutcome) {
  return std::to_array<std::string_view>({"", "found", "passes", "no-cure", "flaky"});
}

struct SearchResult {
  SearchOutcome outcome = SearchOutcome::unknown;
  Treatment cure; // empty unless one was found
  size_t test_runs = 0;
  bool could_not_tell = false; // the search gave up because the test kept saying so
};

// `ladders` has one for each file. A treatment counts as passing after `repeat` passes in a row.
Result<SearchResult> search_for_cure(std::span<const Ladder> ladders, Oracle& oracle,
                                     size_t repeat = 1);

} // namespace flagman
