// Looks for the hazards of the rule files in each kind of evidence.
#pragma once

#include "inspecting/audit/agreements.hpp"
#include "inspecting/audit/finding.hpp"
#include "inspecting/diagnose/scanner.hpp"
#include "inspecting/ingest/past_facts.hpp"

namespace flagman {

// What one file has of something that a whole program must agree on.
struct Trait {
  const Hazard* hazard = nullptr;
  const Symptom* symptom = nullptr;
  const Agreement* agreement = nullptr; // the symptom's
  std::string name;                     // a macro's, an option's, or the agreement's own
  std::string value;

  auto operator<=>(const Trait&) const = default;
};

// A finding that a command has earned, as have all others of its kind.
struct CommandFinding {
  size_t index = 0; // among the findings
  std::string evidence;
};

Finding finding_for(const Hazard& hazard, const Symptom& symptom);

MatchContext context_without_command(const Machine& machine, Facts& facts, Evidence evidence = {});

class HazardChecks {
public:
  HazardChecks(std::vector<Hazard> hazards, const Machine& machine, PastFacts& facts,
               Findings& findings);

  const std::vector<Hazard>& hazards() const { return m_hazards; }
  // These two are for a hazard that flagman's own code detects, and which may be disabled.
  std::optional<Finding> finding_named(std::string_view id) const;
  void report(std::string_view id, Location location);

  // One source, or one link, as it really ran.
  void check_command(const MatchContext& context, std::vector<CommandFinding>& findings,
                     std::vector<Trait>& traits);
  // A line of a log, or of the diagnostics of a failed command. Returns an error that it shows.
  HazardSign check_line(std::string_view text, const Location& where);
  // What the input shows apart from commands and lines: a CMake cache, a Kokkos header, or the
  // libraries that a program loads.
  Status check_rest(const Input& input);

private:
  void check(std::string_view kind, Evidence evidence, const std::string& file);
  void check_kokkos(const Kokkos& kokkos);
  void listen_for(const MatchContext& context);

  std::vector<Hazard> m_hazards;
  const Machine& m_machine;
  PastFacts& m_facts;
  Findings& m_findings;
  std::map<const Symptom*, const Hazard*> m_listening; // those whose signatures count
  std::map<const Symptom*, AgreementReader> m_agreements;
  std::map<std::string, Kokkos> m_kokkos; // those already checked, by header
};

} // namespace flagman
