// Shares an assessment among the commands that must get the same.
//
// A large build has few kinds of command, so the audit judges one of each kind. An argument that
// nothing reads makes no difference to the kind, and nor does the name of the source, unless a
// condition on paths tells it from others. Most words of a real command are of that sort: macros,
// include directories and options that no table knows. The conditions declare which of these they
// read, an edit reads what it removes or adds, and an agreement reads its option.
#pragma once

#include "inspecting/audit/programs.hpp"

#include <unordered_map>

namespace flagman {

struct Assessment {
  std::vector<CommandFinding> findings;
  std::vector<AppliedRule> would_apply; // today's rules, but for those that it has had
  TraitsId traits = 0;
  std::string configuration; // where a build has several
  bool links = false;
  bool read_source = false; // so it holds for no other file
};

class AssessmentCache {
public:
  AssessmentCache(const Policy& policy, std::span<const Hazard> hazards, PastFacts& facts);

  using Judge = llvm::function_ref<Assessment(const FoundCommand& found)>;
  // Asks `judge` unless it knows the answer, which is valid until the next call.
  const Assessment& get(const FoundCommand& found, Judge judge);

private:
  void add_guard(const Guard& guard);
  void add_edits(const OptionActions& actions);
  void add_pattern(const std::string& pattern);
  bool has_relatives(std::string_view word, Dialect dialect) const;
  bool find_reader(const Command& command, size_t index) const;
  bool is_read(const Command& command, size_t index);

  bool is_one_of_a_kind(const Record& record) const;
  uint64_t circumstances_of(const FoundCommand& found);
  // The command without its unread arguments. The rest are added to `key`.
  Command reduced(const Words& words, std::string_view source, uint64_t& key);

  PastFacts& m_facts;
  MatchContext m_paths; // holds only the directory, the source and the output
  std::vector<const Condition*> m_path_conditions;
  std::map<std::string, Pattern> m_patterns;         // by their text
  std::set<std::string, std::less<>> m_option_names; // of the options in all patterns
  Words m_added;                                     // the words that edits add
  Words m_mentioned;                                 // globs for the value of any argument
  Words m_source_globs; // the sources whose own files' names a pattern can see
  std::unordered_map<uint64_t, bool> m_is_read; // by the argument's hash
  std::unordered_map<uint64_t, const Assessment*> m_by_words;
  std::unordered_map<uint64_t, Assessment> m_by_meaning;
  Assessment m_unshared;
};

} // namespace flagman
