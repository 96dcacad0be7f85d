#include "inspecting/audit/failure_checks.hpp"

#include "inspecting/diagnose/search.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <csignal>

namespace flagman {
namespace {

constexpr size_t k_recent_commands = 32;
constexpr size_t k_max_evidence = 400;
// Each takes a diagnosis, and a broken header can fail thousands.
constexpr size_t k_max_failed_commands = 200;

// A compile that needs the module of a file that failed, or a link that needs its object.
bool may_follow_from_another(const Diagnosis& diagnosis, bool is_link) {
  return is_link || diagnosis.advice.id == "module-missing" ||
         diagnosis.advice.id == k_unknown_cause;
}

bool is_about_a_link(const Diagnosis& diagnosis) {
  return diagnosis.look == Look::symbol || diagnosis.look == Look::library ||
         listed("symbol-duplicate pic-missing relocation-overflow object-incompatible",
                diagnosis.advice.id);
}

} // namespace

FailureChecks::FailureChecks(std::vector<FailureKind> kinds, const Machine& machine,
                             Findings& findings)
    : m_catalogue(std::move(kinds)), m_scanner(m_catalogue), m_machine(machine),
      m_findings(findings) {}

void FailureChecks::take_line(std::string_view text, size_t line, HazardSign hazard) {
  if (!m_scanner.take(text, line, hazard) || m_recent_commands.empty()) {
    return;
  }
  m_commands_before[line].assign(m_recent_commands.begin(), m_recent_commands.end());
  // The scanner forgets the errors of probes, and their commands go with them.
  if (m_commands_before.size() > 2 * m_scanner.sightings().size()) {
    std::erase_if(m_commands_before, [&](const auto& entry) {
      return std::ranges::none_of(m_scanner.sightings(), [&](const Sighting& sighting) {
        return sighting.line.number == entry.first;
      });
    });
  }
}

void FailureChecks::take_logged_command(const Record& record) {
  for (const std::string& word : record.asked) {
    if (!word.starts_with("-I") && !word.starts_with('/')) {
      m_scanner.take_mentions(word);
    }
  }
  if (m_recent_commands.size() == k_recent_commands) {
    m_recent_commands.pop_front();
  }
  m_recent_commands.push_back(std::make_shared<const Record>(record));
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

void FailureChecks::finish(const Input& input) {
  report_log(input.name);
  report_failed_commands();
  const FailureKind* mismatch = m_catalogue.find("gpu-arch-mismatch");
  if (input.kind != Input::Kind::program || mismatch == nullptr) {
    return;
  }
  if (const auto diagnosis = check_device_code(input.path, m_machine.profile.arch, *mismatch)) {
    Finding& finding = finding_with(*diagnosis);
    for (const ErrorLine& error : diagnosis->errors) {
      finding.locations.push_back({error.file, 0, error.text});
    }
  }
}

void FailureChecks::report_log(const std::string& name) {
  m_scanner.finish();
  std::optional<Diagnosis> diagnosis = first_cause(m_scanner);
  if (!diagnosis) {
    return;
  }
  diagnosis->is_from_log = true;
  attach_command(*diagnosis);
  Finding& finding = finding_with(*diagnosis);
  if (diagnosis->is_hazard) {
    return; // its lines are listed already
  }
  for (const ErrorLine& error : diagnosis->errors) {
    Location location = {name, error.number, masked(error.text).substr(0, k_max_evidence)};
    if (!error.file.empty()) {
      location.file = error.file;
      location.line = error.line;
      location.seen_in = formatted("{}:{}", name, error.number);
    }
    finding.locations.push_back(std::move(location));
  }
}

// A command is named only where the log leaves little doubt: it has a file that the error names,
// or it is the last link before a linker's error.
void FailureChecks::attach_command(Diagnosis& diagnosis) const {
  const auto before = m_commands_before.find(diagnosis.errors.front().number);
  if (before == m_commands_before.end()) {
    return;
  }
  const Words quoted = split(join(diagnosis.output, " "), " /:(),[]'\"`");
  const auto is_quoted = [&](const std::string& file) { return has(quoted, file_name(file)); };
  const bool wants_link = is_about_a_link(diagnosis);
  const auto option = diagnosis.captures.find("option");
  for (const auto& command : llvm::reverse(before->second)) {
    const bool is_link = command->is_link() || !has(command->asked, "-c");
    const bool has_file =
        is_quoted(command->output) || std::ranges::any_of(command->sources, is_quoted);
    const bool has_option =
        option != diagnosis.captures.end() && has(command->asked, option->second);
    if (wants_link ? is_link : has_file || has_option) {
      diagnosis.command = command->asked;
      diagnosis.directory = command->directory;
      return;
    }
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
      if (!reported.empty() && may_follow_from_another(diagnosis, failed.is_link)) {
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
    finding.link = advice.link;
  }
}

} // namespace flagman
