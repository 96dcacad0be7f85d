// All the rules in force, layer upon layer.
#pragma once

#include "planning/config/profiles.hpp"
#include "planning/config/rule_file.hpp"

namespace flagman {

inline constexpr std::string_view k_project_file = "flagman.toml";
inline constexpr std::string_view k_pack_separators = ",:; ";

// Where to look for rules, beyond what the environment says.
struct PolicyRequest {
  // Places where the project's file may be, of which the first that has one counts. In a
  // sub-build, those of the project around it come first, and an empty word ends them.
  Words project_candidates;
  Words extra_files;         // a layer above FLAGMAN_RULES
  std::string machine;       // overrides FLAGMAN_MACHINE
  Words use;                 // in addition to FLAGMAN_USE
  bool detect = true;        // whether this host's identity may choose the machine
  bool only_builtin = false; // the files that people wrote are left out
  Assumptions assumptions;   // for the facts that the rules will be matched against
};

struct LoadedFile {
  std::string path;
  std::string digest;
};

struct Policy {
  Machine machine;
  Profiles profiles;
  Words packs;
  std::vector<Rule> rules;
  std::vector<Reference> disabled;
  Words chain;
  Speedups speed;
  MemoryBudget memory;
  bool stamps = false;           // programs and shared libraries get a ProgramStamp
  std::vector<LoadedFile> files; // those that are not built in
  std::string project_file;
  std::vector<Hazard> own_hazards; // likewise
  std::vector<FailureKind> own_failures;
  std::vector<RuleTest> tests;
  Words searched;  // the paths and globs at which a new file would be loaded
  Words known_ids; // of the rules and hazards that `disable` removed

  // Built-in hazards are read on demand, since a compile that succeeds needs none.
  Result<std::vector<Hazard>> hazards() const;
  // Those that people wrote come first, the last layer first, and replace none.
  Result<std::vector<FailureKind>> failures() const;
  // Whether a rule has a condition with one of the space-separated `keys`.
  bool asks_about(std::string_view keys) const;
  const Rule* find_rule(std::string_view id) const;
  // Changes when the machine or any rule in force does.
  std::string digest() const;
};

// Reads FLAGMAN_PROJECT, FLAGMAN_RULES, FLAGMAN_MACHINE, FLAGMAN_USE, FLAGMAN_CHAIN, FLAGMAN_SPEED,
// FLAGMAN_MEMORY and FLAGMAN_STAMP.
Result<Policy> load_policy(const PolicyRequest& request, Facts& facts);

// "the pack e3sm" or "the machine frontier", for a built-in rule or hazard; otherwise empty.
std::string builtin_home_of(std::string_view id);

// The site's and the user's directories of rule files, in the order of their layers.
Words configuration_directories();

} // namespace flagman
