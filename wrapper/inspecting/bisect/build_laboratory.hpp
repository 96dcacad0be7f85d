// Answers a search's questions with a real build and a real test.
#pragma once

#include "inspecting/bisect/cure_rules.hpp"
#include "inspecting/bisect/rounds.hpp"
#include "inspecting/bisect/test_runner.hpp"

namespace flagman {

class BuildLaboratory : public Laboratory {
public:
  BuildLaboratory(Workbench& bench, TestRunner& runner, std::span<const Suspect> suspects,
                  const CureRules& rules)
      : m_bench(bench), m_runner(runner), m_suspects(suspects), m_rules(rules) {}

  Result<TrialBuild> build(const Treatment& treatment) override;
  std::optional<Verdict> recall(const std::string& key) override { return m_runner.recall(key); }
  Status run_round(std::span<const Question> questions) override;
  void take_note(const Lead& lead) override;

  // Whether one of so many further runs passes with the safest options, `width` at a time.
  Result<bool> broadest_passes(bool is_in_place, size_t runs, size_t width);
  // For a search that has to stop; empty if nothing is.
  std::string known_so_far() const;
  // What the trials showed besides their verdicts, in sentences for the user.
  Words notes() const;

private:
  Experiment experiment_for(const Treatment& treatment) const;
  std::string title_of(const Treatment& treatment) const;
  std::string lines_for(const Treatment& treatment) const;
  Result<TrialBuild> make(const Treatment& treatment);
  Status check_commands(const Rebuild& rebuild);
  Result<TrialBuild> examine(const Treatment& treatment, const Rebuild& rebuild);
  Result<TrialBuild> explain_failure(const Treatment& treatment, const Rebuild& rebuild);

  Workbench& m_bench;
  TestRunner& m_runner;
  std::span<const Suspect> m_suspects;
  const CureRules& m_rules;

  std::optional<Lead> m_lead;
  Treatment m_broadest; // the first that changed any code
  std::set<std::pair<size_t, Cure>> m_compiled;
  std::set<std::string> m_skipped;     // sources that the build tool does not compile
  std::set<std::string> m_other_rules; // sources that were built under other rules than today's
  std::set<std::string> m_failed_logs;
};

} // namespace flagman
