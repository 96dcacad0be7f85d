// Looks for the hazards of the rule files in each kind of evidence.
#pragma once

#include "audit/audit_facts.hpp"
#include "audit/finding.hpp"

namespace flagman {

// A finding that a command has earned, as have all others of its family.
struct Hit {
  size_t finding = 0; // its index among the findings
  std::string evidence;
};

// What one file has of something that a whole program must agree on.
struct Trait {
  const Hazard* hazard = nullptr;
  const Symptom* symptom = nullptr;
  std::string name; // a macro's, or the agreement's own
  std::string value;

  auto operator<=>(const Trait&) const = default;
};

Finding finding_for(const Hazard& hazard, const Symptom& symptom);

class HazardChecks {
public:
  HazardChecks(std::vector<Hazard> hazards, const Machine& machine, AuditFacts& facts,
               Findings& findings);

  const std::vector<Hazard>& hazards() const { return m_hazards; }
  // For a hazard that flagman's own code detects. Nothing when it is disabled.
  std::optional<Finding> finding_named(std::string_view id) const;

  // One source, or one link, as it really ran.
  void check_command(const Subject& subject, std::vector<Hit>& hits, std::vector<Trait>& traits);
  // A line of a log, or of the diagnostics of a failed command.
  void check_line(std::string_view text, const Location& where);
  // What the input shows apart from commands and lines: a CMake cache, a Kokkos header, or the
  // libraries that a program loads.
  Status check_rest(const Input& input);

private:
  Subject subject_without_command(Evidence evidence) const;
  void check(std::string_view kind, const Subject& subject, const std::string& file);
  void check_kokkos(const Kokkos& kokkos);
  void listen_for(const Subject& subject);

  std::vector<Hazard> m_hazards;
  const Machine& m_machine;
  AuditFacts& m_facts;
  Findings& m_findings;
  Command m_no_command;
  Shape m_no_shape;
  std::map<const Symptom*, const Hazard*> m_listening; // those whose signatures count
  std::map<std::string, Kokkos> m_kokkos;              // those already checked, by header
};

} // namespace flagman
