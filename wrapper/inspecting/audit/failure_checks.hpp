// Turns what failed in one input into findings: the first cause, and any that do not follow from
// it.
#pragma once

#include "inspecting/audit/finding.hpp"
#include "inspecting/diagnose/first_cause.hpp"
#include "inspecting/diagnose/logged_failures.hpp"
#include "inspecting/ingest/input.hpp"

namespace flagman {

class FailureChecks {
public:
  FailureChecks(std::vector<FailureKind> kinds, const Machine& machine, Findings& findings);

  // Call first, if logged_failures() is wanted. It takes memory that the findings do not need.
  void follow_logged_commands() { m_logged.emplace(m_catalogue, m_scanner); }

  // A log's lines and commands, in the log's order.
  void take_line(std::string_view text, size_t line, HazardSign hazard);
  void take_logged_command(const Record& record, size_t line);
  // A recorded command that failed. `where` is its source or its output.
  void take_failed_command(const Record& record, const Location& where, HazardFinder find_hazard);

  // Call once, after all of these.
  Conclusion finish(const Input& input);
  // Call once, after that.
  std::vector<LoggedFailure> logged_failures(const Input& input);

private:
  struct FailedCommand {
    Diagnosis diagnosis;
    Location where;
    Variables environment;
    bool is_link = false;
    bool was_interrupted = false;
  };

  void report_logged(Diagnosis diagnosis, const std::string& log);
  void report_failed_commands();
  // The finding that has the diagnosis. A hazard may have made it already.
  Finding& finding_with(const Diagnosis& diagnosis);

  Catalogue m_catalogue;
  Scanner m_scanner;
  std::optional<LoggedFailures> m_logged;
  const Machine& m_machine;
  Findings& m_findings;
  std::vector<FailedCommand> m_failed;
};

// Brings the finding's own words into line with its diagnosis, after a search has changed that.
void restate(Finding& finding);

} // namespace flagman
