// What the rules and the hazards make of each command.
#pragma once

#include "inspecting/audit/assessment_keys.hpp"
#include "inspecting/audit/programs.hpp"
#include "inspecting/audit/rule_usage.hpp"
#include "inspecting/audit/staleness.hpp"
#include "planning/plan/plan.hpp"

namespace flagman {

struct Assessment {
  std::vector<CommandFinding> findings;
  std::vector<AppliedRule> would_apply; // today's rules, but for those that it has had
  TraitsId traits = 0;
  std::string configuration; // where a build has several
  bool links = false;
  bool read_source = false; // so it holds for no other file
};

class CommandChecker {
public:
  // How today's rules relate to a recorded command.
  enum class Question : uint8_t {
    what_would_change, // it did not go through flagman, or not with this machine or pack
    what_has_changed,  // it did
    none,              // it did, but its project is not here to compare with
  };

  // What the checkers of a build and of its sub-builds have in common.
  struct Shared {
    Question question;
    Staleness::Place place;
    PastFacts& facts;
    HazardChecks& hazards;
    TraitsTable& traits;
    RuleUsage& usage;
    Findings& findings;
  };

  CommandChecker(const Policy& policy, const Shared& shared);

  // Valid until the next call.
  const Assessment& check(const FoundCommand& found);

private:
  Assessment judge(const FoundCommand& found);
  std::optional<Plan> plan_today(const CompileRequest& request, bool is_recorded);
  void check_hazards(const FoundCommand& found, const CompileRequest& request,
                     std::span<const Run> runs, Assessment& assessment);
  void note_near_misses(const CompileRequest& request);
  void add_rule_findings(const std::vector<AppliedRule>& earlier, Assessment& assessment);
  void add_staleness(const Record& record, const Plan& plan, Assessment& assessment);

  const Policy& m_policy;
  Shared m_shared;
  Staleness m_staleness;
  AssessmentKeys m_keys;
  std::unordered_map<uint64_t, const Assessment*> m_by_words;
  std::unordered_map<uint64_t, Assessment> m_by_meaning;
  Assessment m_unshared;
};

} // namespace flagman
