// `flagman retest` from end to end: which of a project's rules does a test still need?
#pragma once

#include "inspecting/bisect/test_runner.hpp"

namespace flagman {

struct RetestedRule {
  // What happened without the rule.
  enum class Effect : uint8_t { unknown, passes, fails, does_not_build, cannot_tell, not_rebuilt };

  std::string id;
  Origin origin;
  Effect effect = Effect::unknown;

  // A rule is kept unless the test has passed without it.
  bool is_needed() const { return effect != Effect::passes; }
};

constexpr auto names_of(RetestedRule::Effect) {
  return std::to_array<std::string_view>(
      {"", "passes", "fails", "does-not-build", "cannot-tell", "not-rebuilt"});
}

struct Retest {
  std::vector<RetestedRule> rules; // those that changed a command, in the order of their file
  size_t test_runs = 0;
  size_t rounds = 0;
  std::string log_directory;
};

// Tries the rules with these ids, or else all of the project's. Fails unless the test passes with
// all the rules.
Result<Retest> retest(const TestRequest& request, const Words& ids);

} // namespace flagman
