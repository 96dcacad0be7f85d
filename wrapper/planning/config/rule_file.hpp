// The content of one rule file.
#pragma once

#include "planning/config/speed.hpp"
#include "planning/policy/failure.hpp"
#include "planning/policy/hazard.hpp"
#include "planning/policy/rule.hpp"
#include "planning/policy/rule_test.hpp"

namespace flagman {

constexpr int k_rule_format = 1;

// A name given in a rule file, and where, for the message if nothing has that name.
struct Reference {
  std::string name;
  std::string named_by;
};

struct RuleFile {
  std::string path;
  std::string digest; // of its text; empty for a built-in file
  std::optional<Reference> machine;
  std::vector<Reference> use;
  std::vector<Reference> disable;
  std::optional<Words> chain;
  std::optional<Speedups> speed;
  std::optional<MemoryBudget> memory;
  std::optional<bool> stamp;
  std::vector<Rule> rules;
  std::vector<Profile> profiles;
  std::vector<Hazard> hazards;
  std::vector<FailureKind> failures;
  std::vector<RuleTest> tests;
};

// `keys` narrows the reading to some top-level keys, separated by spaces. Only built-in files,
// which a test has checked whole, are read in part.
Result<RuleFile> read_rule_file(const Node& root, std::string_view path,
                                std::string_view keys = "");
Result<RuleFile> parse_rule_file(std::string_view text, std::string_view path);

// Who chose a rule file: the user, by naming it, or flagman, by finding it.
enum class Provenance : uint8_t { named, discovered };

// A file that is only looked for may be absent. A rule file can run code, so a discovered one must
// belong to someone whom the user trusts.
Result<std::optional<RuleFile>> load_rule_file(const std::string& path, Provenance provenance,
                                               Facts& facts);

} // namespace flagman
