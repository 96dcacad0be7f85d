// Finds the rules of a project that matched no command of its build, or that changed none.
//
// A rule that is meant for another machine, compiler or configuration is neither. So a rule counts
// as unused only if this build has commands in the circumstances that it asks for, and if none of
// them has its source, target or option.
#pragma once

#include "inspecting/audit/hazard_checks.hpp"
#include "planning/cmake/cmake_project.hpp"

namespace flagman {

class RuleUsage {
public:
  RuleUsage(const Policy& policy, Facts& facts);

  // For each kind of command: the rules that matched it, and then each of its contexts, as long as
  // there are unmatched rules.
  void take_matches(std::span<const AppliedRule> rules);
  bool has_unmatched_rules() const { return !m_all_matched; }
  void take_context(MatchContext& context);
  // For each command, so that a mistyped name can be set beside the right one.
  void take_files(const Record& record);
  // Some command's rules are unknown, so that no rule can be called unused.
  void give_up() { m_gave_up = true; }

  // `unseen` is what the project builds besides the commands that were taken.
  void report(std::span<const CMakeProject::Product> unseen, HazardChecks& hazards,
              Findings& findings);

private:
  // How near one clause of `when` has come to holding.
  struct Approach {
    const Clause* clause = nullptr;
    bool is_for_this_build = false; // a command had its circumstances and its purpose
    bool is_for_another = false;    // a command had all but the circumstances
    Clause failing;                 // for the nearest of the first kind, which `account` describes
    std::string account;
  };
  struct Usage {
    const Rule* rule = nullptr;
    bool matched = false;
    bool edited = false;
    std::vector<Approach> approaches;
  };

  static void approach(const Rule& rule, const MatchContext& context, Approach& approach);
  static const Approach* nearest_approach(const Usage& usage);
  bool may_match(const Clause& clause, const CMakeProject::Product& product) const;
  std::string evidence_for(const Rule& rule, const Approach& approach) const;

  const Policy& m_policy;
  Facts& m_facts;
  Clause m_empty_clause; // of a rule without `when`
  std::vector<Usage> m_usages;
  bool m_all_matched = false;
  bool m_gave_up = false;
  std::map<std::string, std::set<std::string>, std::less<>> m_names; // by the condition's key
};

} // namespace flagman
