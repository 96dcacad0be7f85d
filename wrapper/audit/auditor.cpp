#include "audit/auditor.hpp"

#include "audit/bypass.hpp"
#include "audit/examiner.hpp"
#include "launch/build_tree.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// What CMake, Ninja and Automake print in place of a command.
bool is_progress_line(std::string_view text) {
  const std::string_view start = trim(text).substr(0, trim(text).find("  "));
  return (contains(text, "Building ") && contains(text, " object ")) ||
         listed("CC CXX FC CCLD CXXLD FCLD", start);
}

// Everything that depends on the rules. A recorded build says itself which those are, so this is
// made when the first command arrives.
struct Checks {
  Checks(Policy loaded, std::vector<Hazard> known, Examiner::Question question, const Input& input,
         Findings& findings)
      : policy(std::move(loaded)), facts(input),
        hazards(std::move(known), policy.machine, facts, findings),
        examiner(policy, question, facts, hazards, programs, findings) {}

  Policy policy;
  AuditFacts facts;
  HazardChecks hazards;
  Programs programs;
  Examiner examiner;
};

class InputAudit {
public:
  InputAudit(Input& input, PolicyRequest request, const CommandObserver& observer, Report& report)
      : m_input(input), m_request(std::move(request)), m_observer(observer), m_report(report),
        m_recorded(input.kind == Input::Kind::recorded_build) {}

  Status run() {
    const size_t commands_before = m_report.compiles + m_report.links;
    const size_t locations_before = count_locations();
    TRY_STATUS(m_input.read({
        .command = [&](const FoundCommand& found) { return take_command(found); },
        .archive = [&](const std::string& path,
                       const Words& members) { m_archives.emplace_back(path, members); },
        .other_line = [&](std::string_view text, size_t line) { return take_line(text, line); },
        .unchecked = [&](const std::string& reason) { m_report.findings.unchecked.insert(reason); },
    }));
    TRY_STATUS(prepare(nullptr));
    TRY_STATUS(m_checks->hazards.check_rest(m_input));
    for (const auto& [path, members] : m_archives) {
      m_checks->programs.add_archive(path, members);
    }
    m_checks->programs.check(m_checks->hazards, m_report.findings);
    for (Location& location :
         m_recorded ? m_bypass.unrecorded(m_input, m_checks->programs.linked_objects())
                    : std::vector<Location>()) {
      report("bypassed-object", std::move(location));
    }
    if (m_input.kind == Input::Kind::log && m_report.compiles + m_report.links == commands_before) {
      const std::string message =
          formatted("{} holds no compile or link commands; {}", m_input.name, k_verbose_advice);
      m_report.findings.unchecked.insert(message);
      if (count_locations() == locations_before) {
        m_report.without_commands.push_back(message);
        m_report.is_quiet_build = m_report.is_quiet_build || m_has_progress_lines;
      }
    }
    check_expiry();
    return success();
  }

private:
  size_t count_locations() const {
    size_t count = 0;
    for (const Finding& finding : m_report.findings.all) {
      count += finding.locations.size();
    }
    return count;
  }

  Result<Words> project_candidates(const Record* first) const {
    if (first != nullptr && m_recorded) {
      const auto pinned = first->environment.find("FLAGMAN_PROJECT");
      if (pinned == first->environment.end()) {
        return find_build_tree(first->directory).project_candidates;
      }
      const std::string path = absolute_path(first->directory, pinned->second);
      return is_directory(path) ? candidates_from(path) : Words{path};
    }
    Words candidates = find_build_tree(m_input.directory).project_candidates;
    append(candidates, candidates_from(TRY(working_directory())));
    return candidates;
  }

  Status prepare(const Record* first) {
    if (m_checks) {
      return success();
    }
    using enum Examiner::Question;
    Examiner::Question question = what_would_change;
    PolicyRequest request = m_request;
    request.project_candidates = TRY(project_candidates(first));
    Policy policy = TRY(load_policy(request));
    if (first != nullptr && m_recorded) {
      const bool asks_what_if =
          (!request.machine.empty() && policy.machine.profile.name != first->machine) ||
          (!request.use.empty() && policy.packs != first->packs);
      question = asks_what_if ? what_would_change : what_has_changed;
      if (policy.machine.lineage.empty() && request.machine.empty() &&
          has(policy.profiles.names(), first->machine)) {
        request.machine = first->machine; // it is audited away from where it was built
        policy = TRY(load_policy(request));
      }
      if (!asks_what_if && !is_directory(first->directory)) {
        question = none;
        m_report.findings.unchecked.insert(formatted(
            "{} is not here, so the rules that built it could not be compared with today's",
            first->directory));
      }
    }
    m_report.machine =
        policy.machine.lineage.empty() ? m_report.machine : policy.machine.profile.name;
    std::vector<Hazard> hazards = TRY(policy.hazards());
    m_checks = std::make_unique<Checks>(std::move(policy), std::move(hazards), question, m_input,
                                        m_report.findings);
    return success();
  }

  void report(std::string_view id, Location location) {
    if (const std::optional<Finding> finding = m_checks->hazards.finding_named(id)) {
      m_report.findings.add(*finding, std::move(location));
    }
  }

  Status take_line(std::string_view text, size_t line) {
    TRY_STATUS(prepare(nullptr));
    m_has_progress_lines = m_has_progress_lines || is_progress_line(text);
    m_log_line.file = m_input.name;
    m_log_line.line = line;
    m_checks->hazards.check_line(text, m_log_line);
    return success();
  }

  Status take_command(const FoundCommand& found) {
    const Record& record = found.record;
    TRY_STATUS(prepare(&record));
    ++(record.step.ends_with("link") ? m_report.links : m_report.compiles);
    const Verdict& verdict = m_checks->examiner.examine(found, m_recorded);

    std::string output = absolute_path(record.directory, record.output);
    const std::string& named = record.sources.empty() ? record.output : record.sources.front();
    Location where = found.line > 0 ? Location{m_input.name, found.line, "", named}
                                    : Location{absolute_path(record.directory, named)};
    for (const Hit& hit : verdict.hits) {
      m_report.findings.all[hit.finding].locations.emplace_back(where).evidence = hit.evidence;
    }
    if (m_recorded) {
      check_outcome(record, output, where);
    }
    if (m_observer) {
      m_observer(record, verdict.would_apply);
    }
    if (verdict.links) {
      const Command command =
          Command::parse(record.asked, m_checks->facts.dialect_of(record.asked.front()));
      // Only a plain host compiler is known not to do the device link itself.
      const bool is_plain = record.runs.empty() && command.driver != nullptr &&
                            command.driver->variables.empty() && command.dialect == Dialect::gcc &&
                            !depends_on_kokkos(command) && !found.front.has_flagman &&
                            command.driver->family != "nvhpc";
      m_checks->programs.add_link(output, where, command, record.directory, !is_plain);
    }
    if (!record.sources.empty()) {
      m_checks->programs.add_object(std::move(output), std::move(where), verdict.character);
    }
    return success();
  }

  void check_outcome(const Record& record, const std::string& output, const Location& where) {
    if (std::string evidence = m_bypass.take(record, output); !evidence.empty()) {
      report("bypassed-object", {output, 0, std::move(evidence)});
    }
    if (record.failed()) {
      report("failed-command",
             {where.file, 0,
              record.signal != 0 ? formatted("signal {}", record.signal)
                                 : formatted("exit status {}", record.exit_status)});
      for (const std::string& line : split(without_colours(record.diagnostics), "\r\n")) {
        m_checks->hazards.check_line(line, where);
      }
    }
  }

  void check_expiry() {
    for (const Rule& rule : m_checks->policy.rules) {
      if (!rule.expires.empty() && rule.expires < today()) {
        report("expired-rule", {rule.origin.file, rule.origin.line,
                                formatted("{} expired on {}", rule.id, rule.expires), rule.id});
      }
    }
  }

  Input& m_input;
  PolicyRequest m_request;
  const CommandObserver& m_observer;
  Report& m_report;
  bool m_recorded;
  std::unique_ptr<Checks> m_checks;
  BypassCheck m_bypass;
  std::vector<std::pair<std::string, Words>> m_archives;
  Location m_log_line;
  bool m_has_progress_lines = false;
};

} // namespace

Status audit_input(const std::string& name, const PolicyRequest& request,
                   const CommandObserver& observer, Report& report) {
  Input input = TRY(Input::open(name));
  report.inputs.push_back(input.name);
  return InputAudit(input, request, observer, report).run();
}

} // namespace flagman
