// Answers a search's questions with a real build and a real test.
#pragma once

#include "inspecting/bisect/cure_rules.hpp"
#include "inspecting/bisect/test_runner.hpp"

namespace flagman {

class BuildOracle : public Oracle {
public:
  BuildOracle(Workbench& bench, TestRunner& runner, std::span<const Suspect> suspects,
              const CureRules& rules)
      : m_bench(bench), m_runner(runner), m_suspects(suspects), m_rules(rules) {}

  Result<TrialBuild> build(const Treatment& treatment) override;
  Result<Verdict> test(const Treatment& treatment, size_t runs_to_come) override;

  Experiment experiment_for(const Treatment& treatment) const;
  // What the trials showed besides their verdicts, in sentences for the user.
  Words notes() const;

private:
  Result<TrialBuild> make(const Treatment& treatment);
  Status check_commands(const Rebuild& rebuild);
  Result<TrialBuild> examine(const Treatment& treatment, const Rebuild& rebuild);
  Result<TrialBuild> explain_failure(const Treatment& treatment, const Rebuild& rebuild);
  std::string title_of(const Treatment& treatment) const;

  Workbench& m_bench;
  TestRunner& m_runner;
  std::span<const Suspect> m_suspects;
  const CureRules& m_rules;

  std::set<std::pair<size_t, Cure>> m_compiled;
  std::set<std::string> m_skipped;     // sources that the build tool does not compile
  std::set<std::string> m_other_rules; // sources that were built under other rules than today's
  std::set<std::string> m_failed_logs;
  bool m_has_changed_code = false;
};

} // namespace flagman
