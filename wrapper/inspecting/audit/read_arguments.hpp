// Tells which arguments of a command the rules and hazards in force can read.
//
// Most words of a real command are macros, include directories and options that no table knows, and
// few of those bear on any assessment. The conditions declare which do (see Reads), an edit reads
// what it removes or adds, and an agreement reads its option.
#pragma once

#include "planning/config/policy.hpp"

#include <set>
#include <unordered_map>

namespace flagman {

class ReadArguments {
public:
  ReadArguments(const Policy& policy, std::span<const Hazard> hazards);

  // `context` supplies the working directory and the facts.
  bool includes(const Command& command, size_t index, const MatchContext& context);
  // Whether a pattern can see the name of this source, or that of a command's output.
  bool includes_names_of_files(std::string_view source) const;

private:
  void add_key(const ConditionKey& key);
  void add_guard(const Guard& guard);
  void add_edits(const OptionActions& actions);
  void add_pattern(const std::string& pattern);
  void add_fitting(const ConditionKey& key, const std::string& value);
  bool has_relatives(std::string_view word, Dialect dialect) const;
  bool find_reader(const Command& command, size_t index, const MatchContext& context) const;

  std::set<Reads::ArgumentTest> m_tests;
  std::map<const ConditionKey*, Condition> m_fitting; // for each key, all its conditions' values
  std::set<std::string, std::less<>> m_option_names;  // of the options in all patterns
  Words m_added;                                      // the words that edits add
  Words m_input_globs;
  bool m_reads_output_options = false;
  std::unordered_map<uint64_t, bool> m_answers; // by the argument's hash
};

// Equal for arguments that are written alike.
uint64_t hash_of_argument(const Argument& argument, uint64_t seed);

} // namespace flagman
