#include "inspecting/audit/failure_checks.hpp"

#include "inspecting/audit/stale_modules.hpp"
#include "inspecting/diagnose/search.hpp"

#include <algorithm>
#include <csignal>

namespace flagman {
namespace {

constexpr size_t k_max_evidence = 400;
// Each takes a diagnosis, and a broken header can fail thousands.
constexpr size_t k_max_failed_commands = 200;

} // namespace

FailureChecks::FailureChecks(std::vector<FailureKind> kinds, const Machine& machine,
                             Findings& findings)
    : m_catalogue(std::move(kinds)), m_scanner(m_catalogue), m_machine(machine),
      m_findings(findings) {}

void FailureChecks::take_line(std::string_view text, size_t line, HazardSign hazard) {
  m_scanner.take(text, line, hazard);
  if (m_logged) {
    m_logged->take_line(text, line, hazard);
  }
}

void FailureChecks::take_logged_command(const Record& record, size_t line) {
  m_scanner.take_command(record);
  if (m_logged) {
    m_logged->take_command(record, line);
  }
}

void FailureChecks::take_failed_command(const Record& record, const Location& where,
                                        HazardFinder find_hazard) {
  if (m_failed.size() == k_max_failed_commands) {
    std::ranges::for_each(split(without_colours(record.diagnostics), "\r\n"), find_hazard);
    return;
  }
  if (std::optional<Diagnosis> diagnosis = diagnose_command(record, m_catalogue, find_hazard)) {
    const bool was_interrupted = record.signal == SIGINT || record.signal == SIGTERM;
    m_failed.push_back(
        {std::move(*diagnosis), where, record.environment, record.is_link(), was_interrupted});
  }
}

Conclusion FailureChecks::finish(const Input& input) {
  m_scanner.finish();
  for (Diagnosis& diagnosis : causes_in(m_scanner)) {
    report_logged(std::move(diagnosis), input.name);
  }
  StaleModules modules(input);
  for (FailedCommand& failed : m_failed) {
    modules.blame(failed.diagnosis);
  }
  report_failed_commands();
  const FailureKind* mismatch = m_catalogue.find("gpu-arch-mismatch");
  if (input.kind != Input::Kind::program || mismatch == nullptr) {
    return conclusion_of(m_scanner);
  }
  if (const auto diagnosis = check_device_code(input.path, m_machine.profile.arch, *mismatch)) {
    Finding& finding = finding_with(*diagnosis);
    for (const ErrorLine& error : diagnosis->errors) {
      finding.locations.push_back({error.file, 0, error.text});
    }
  }
  return {};
}

std::vector<LoggedFailure> FailureChecks::logged_failures(const Input& input) {
  return m_logged ? m_logged->finish(input.name) : std::vector<LoggedFailure>{};
}

void FailureChecks::report_logged(Diagnosis diagnosis, const std::string& log) {
  diagnosis.is_from_log = true;
  Finding& finding = finding_with(diagnosis);
  if (diagnosis.is_hazard) {
    return; // its lines are listed already
  }
  for (const ErrorLine& error : diagnosis.errors) {
    Location location = {log, error.number, masked(error.text).substr(0, k_max_evidence)};
    if (!error.file.empty()) {
      location.file = error.file;
      location.line = error.line;
      location.seen_in = formatted("{}:{}", log, error.number);
    }
    finding.locations.push_back(std::move(location));
  }
}

void FailureChecks::report_failed_commands() {
  // A build tool interrupts its other jobs when one fails.
  if (!std::ranges::all_of(m_failed, &FailedCommand::was_interrupted)) {
    std::erase_if(m_failed, [](const FailedCommand& failed) { return failed.was_interrupted; });
  }
  // The search may reword a cause, so causes are compared as they were before it.
  std::map<std::string, size_t> reported;
  for (FailedCommand& failed : m_failed) {
    Diagnosis& diagnosis = failed.diagnosis;
    const std::string cause = diagnosis.advice.id + " " + diagnosis.advice.why;
    if (!reported.contains(cause)) {
      if (!reported.empty() && (failed.is_link || diagnosis.may_follow_from_another())) {
        continue;
      }
      diagnosis.order = reported.size();
      if (reported.empty() && is_directory(diagnosis.directory)) {
        search_machine(diagnosis, {.recorded = failed.environment, .gpu = m_machine.profile.arch});
      }
      reported[cause] = static_cast<size_t>(&finding_with(diagnosis) - m_findings.all.data());
    }
    if (!diagnosis.is_hazard) {
      failed.where.evidence = masked(diagnosis.errors.front().text).substr(0, k_max_evidence);
      m_findings.all[reported[cause]].locations.push_back(failed.where);
    }
  }
}

Finding& FailureChecks::finding_with(const Diagnosis& diagnosis) {
  Finding stated = {.severity = "error", .diagnosis = diagnosis};
  restate(stated);
  Finding& finding = m_findings.all[m_findings.index_of(stated)];
  if (!finding.diagnosis) {
    finding.diagnosis = diagnosis;
  }
  return finding;
}

void restate(Finding& finding) {
  if (finding.diagnosis) {
    const Advice& advice = finding.diagnosis->advice;
    finding.id = advice.id;
    finding.message = advice.why;
    finding.fix = advice.fix;
    for (const std::string& further : finding.diagnosis->further_fixes) {
      finding.fix += " " + further;
    }
    finding.link = advice.link;
  }
}

} // namespace flagman
