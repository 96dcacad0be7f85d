// Turns what failed in one input into findings: the first cause, and any that do not follow from
// it.
#pragma once

#include "inspecting/audit/finding.hpp"
#include "inspecting/diagnose/first_cause.hpp"
#include "inspecting/ingest/input.hpp"

namespace flagman {

class FailureChecks {
public:
  FailureChecks(std::vector<FailureKind> kinds, const Machine& machine, Findings& findings);

  // A log's lines and commands, in the log's order.
  void take_line(std::string_view text, size_t line, HazardSign hazard) {
    m_scanner.take(text, line, hazard);
  }
  void take_logged_command(const Record& record) { m_scanner.take_command(record); }
  // A recorded command that failed. `where` is its source or its output.
  void take_failed_command(const Record& record, const Location& where, HazardFinder find_hazard);

  // Call once, after all of these.
  Conclusion finish(const Input& input);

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
  const Machine& m_machine;
  Findings& m_findings;
  std::vector<FailedCommand> m_failed;
};

// Brings the finding's own words into line with its diagnosis, after a search has changed that.
void restate(Finding& finding);

} // namespace flagman
