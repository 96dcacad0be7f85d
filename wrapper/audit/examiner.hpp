// What the rules and the hazards make of each command.
#pragma once

#include "audit/programs.hpp"
#include "launch/plan.hpp"

namespace flagman {

struct Verdict {
  std::vector<Hit> hits;
  std::vector<AppliedRule> would_apply; // today's rules, but for those that it has had
  uint32_t character = 0;
  bool links = false;
};

class Examiner {
public:
  // How today's rules relate to the command.
  enum class Question : uint8_t {
    what_would_change, // it did not go through flagman, or not with this machine or pack
    what_has_changed,  // it did
    none,              // it did, but its project is not here to compare with
  };

  Examiner(const Policy& policy, Question question, AuditFacts& facts, HazardChecks& hazards,
           Programs& programs, Findings& findings);

  // Valid until the next call.
  const Verdict& examine(const FoundCommand& found, bool recorded);

private:
  // Equal for commands that must get the same verdict.
  uint64_t key_of(const FoundCommand& found);

  // Returns whether the verdict holds for this one source only.
  bool check_hazards(const FoundCommand& found, const Request& request, std::span<const Run> runs,
                     Verdict& verdict);
  void add_rule_hits(const std::vector<AppliedRule>& earlier, Verdict& verdict);
  void add_staleness(const std::vector<AppliedRule>& then, const std::vector<AppliedRule>& now,
                     Verdict& verdict);

  const Policy& m_policy;
  Question m_question;
  AuditFacts& m_facts;
  HazardChecks& m_hazards;
  Programs& m_programs;
  Findings& m_findings;
  std::vector<const Condition*> m_path_conditions;
  std::set<std::string> m_macro_globs; // any other macro makes no difference
  std::unordered_map<uint64_t, bool> m_ignored_macros;
  std::unordered_map<uint64_t, Verdict> m_verdicts;
  Verdict m_single;
};

} // namespace flagman
