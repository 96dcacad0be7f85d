#include "inspecting/audit/auditor.hpp"

#include "inspecting/audit/command_checker.hpp"
#include "inspecting/audit/coverage.hpp"
#include "inspecting/audit/failure_checks.hpp"
#include "inspecting/audit/mixed_mpis.hpp"
#include "inspecting/audit/report_json.hpp"
#include "inspecting/audit/stale_modules.hpp"
#include "planning/cmake/cmake_configuration.hpp"
#include "state/build_tree.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// What CMake, Ninja and Automake print in place of a command.
bool is_progress_line(std::string_view text) {
  const std::string_view start = trim(text).substr(0, trim(text).find("  "));
  return (contains(text, "Building ") && contains(text, " object ")) ||
         listed("CC CXX FC CCLD CXXLD FCLD", start);
}

// Only a plain host compiler is known not to do the device link itself.
bool may_link_device_code(const FoundCommand& found, const Command& command) {
  const Driver* driver = command.driver;
  return !found.record.runs.empty() || found.prefix.has_flagman || driver == nullptr ||
         !driver->variables.empty() || driver->family == Family::nvhpc ||
         drives_nvcc(command.dialect) || depends_on_kokkos(command);
}

Location location_of(const FoundCommand& found, const Input& input) {
  const Record& record = found.record;
  const std::string& named = record.main_file();
  if (found.line > 0) {
    return {.file = input.name, .line = found.line, .subject = named};
  }
  return {absolute_path(record.directory, named)};
}

// Where the launch of `record` looked, had it run in `directory`.
Words candidates_of(const Record& record, const std::string& directory) {
  const auto pinned = record.environment.find("FLAGMAN_PROJECT");
  if (pinned == record.environment.end()) {
    return find_build_tree(directory).project_candidates;
  }
  const std::string path = absolute_path(record.directory, pinned->second);
  if (!is_directory(path)) {
    return {path};
  }
  Words candidates = candidates_from(path);
  if (std::string elsewhere = find_build_tree(directory).rules_elsewhere; !elsewhere.empty()) {
    candidates.push_back(std::move(elsewhere));
  }
  return candidates;
}

Result<Words> project_candidates(const Input& input, const Record* first) {
  if (first == nullptr) {
    Words candidates = find_build_tree(input.directory).project_candidates;
    append(candidates, candidates_from(TRY(working_directory())));
    return candidates;
  }
  // The first record may be of a sub-build.
  const std::string root = input.cmake_root.empty() ? "" : real_path(input.cmake_root);
  const bool is_below_root = !root.empty() && first->directory.starts_with(root + "/");
  return candidates_of(*first, is_below_root ? root : first->directory);
}

// `request` holds what the user has named. `first` is the first record of a recorded build, which
// shows the project and the machine; it is null for any other input.
Result<RulesInForce> rules_in_force(const Input& input, const Record* first,
                                    PolicyRequest request) {
  request.project_candidates = TRY(project_candidates(input, first));
  RulesInForce rules = {.request = request, .policy = TRY(load_policy(request))};
  if (first == nullptr) {
    return rules;
  }
  const size_t machines_named = request.assumptions.facts.count("machine");
  const bool names_other_machine = (!request.machine.empty() || machines_named > 0) &&
                                   rules.policy.machine.profile.name != first->machine;
  const bool names_other_packs = !request.use.empty() && rules.policy.packs != first->packs;
  if (rules.policy.machine.lineage.empty() && request.machine.empty() && machines_named == 0 &&
      has(rules.policy.profiles.names(), first->machine)) {
    rules.is_elsewhere = true;
    rules.request.machine = first->machine;
    rules.policy = TRY(load_policy(rules.request));
  }
  if (names_other_machine || names_other_packs ||
      request.assumptions.facts.size() > machines_named) {
    rules.question = Question::what_if;
  } else {
    const bool is_here = is_directory(first->directory) && !input.is_of_elsewhere();
    rules.question = is_here ? Question::what_has_changed : Question::none;
  }
  return rules;
}

class InputAudit {
public:
  InputAudit(Input& input, PolicyRequest request, const CommandObserver& observer, Report& report)
      : m_input(input), m_request(std::move(request)), m_observer(observer), m_report(report),
        m_recorded(input.records.has_value()), m_coverage(input), m_modules(input) {}

  Status run() {
    const size_t commands_before = m_report.compiles + m_report.links;
    const size_t locations_before = count_locations();
    const InputSink sink = {
        .command = [&](const FoundCommand& found) { return take_command(found); },
        .archive = [&](const std::string& path,
                       const Words& members) { m_archives.emplace_back(path, members); },
        .other_line = [&](std::string_view text, size_t line) { return take_line(text, line); },
        .unchecked = [&](const std::string& reason) { m_report.findings.unchecked.insert(reason); },
    };
    TRY_STATUS(m_input.read(sink));
    TRY_STATUS(prepare(nullptr));
    if (m_recorded) {
      TRY_STATUS(m_coverage.read_unrecorded(sink));
    }
    TRY_STATUS(m_checks->hazards.check_rest(m_input));
    m_report.conclusion = m_failures->finish(m_input);
    append(m_report.logged_failures, m_failures->logged_failures(m_input));
    check_programs();
    m_modules.report(m_checks->hazards);
    if (m_input.kind == Input::Kind::program) {
      check_loaded_mpis(m_input, m_checks->hazards);
    }
    note_stamped_libraries();
    check_rule_usage();
    for (const auto& fact : m_checks->unknown) {
      m_report.findings.unchecked.insert(text_of(fact));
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

  // A recorded build says itself which rules are in force, so this waits for the first command.
  Status prepare(const Record* first) {
    if (m_checks) {
      return success();
    }
    RulesInForce rules = TRY(rules_in_force(m_input, m_recorded ? first : nullptr, m_request));
    if (first != nullptr && rules.question == Question::none) {
      m_report.findings.unchecked.insert(
          m_input.is_of_elsewhere()
              ? formatted(
                    "the headers and libraries of {} are read as they are here today, and its "
                    "rules are not compared with today's",
                    m_input.name)
              : formatted(
                    "{} is not here, so the rules that built it could not be compared with today's",
                    first->directory));
    }
    if (!rules.policy.machine.lineage.empty()) {
      m_report.machine = rules.policy.machine.profile.name;
    }
    std::vector<Hazard> hazards = TRY(rules.policy.hazards());
    std::vector<FailureKind> failures = TRY(rules.policy.failures());
    m_checks =
        std::make_unique<Checks>(std::move(rules), std::move(hazards), m_input, m_report.findings);
    m_failures.emplace(std::move(failures), m_checks->rules.policy.machine, m_report.findings);
    if (m_observer && m_input.kind == Input::Kind::log) {
      m_failures->follow_logged_commands();
    }
    m_checkers.try_emplace("", m_checks->rules.policy, *m_checks);
    return success();
  }

  // A sub-build may have a rule file of its own, on top of the outer project's.
  Result<CommandChecker*> checker_for(const Record& record) {
    const std::string root = m_recorded ? m_coverage.sub_build_around(record.directory) : "";
    if (!m_checkers.contains(root)) {
      PolicyRequest request = m_checks->rules.request;
      request.project_candidates = candidates_of(record, record.directory);
      m_sub_build_policies.push_back(TRY(load_policy(request)));
      m_checkers.try_emplace(root, m_sub_build_policies.back(), *m_checks);
    }
    return &m_checkers.at(root);
  }

  Programs& programs_of(const std::string& configuration) {
    return m_programs.try_emplace(configuration, m_checks->traits, m_report.findings).first->second;
  }

  Status take_line(std::string_view text, size_t line) {
    TRY_STATUS(prepare(nullptr));
    m_has_progress_lines = m_has_progress_lines || is_progress_line(text);
    m_log_line.file = m_input.name;
    m_log_line.line = line;
    m_failures->take_line(text, line, m_checks->hazards.check_line(text, m_log_line));
    return success();
  }

  Status take_command(const FoundCommand& found) {
    const Record& record = found.record;
    TRY_STATUS(prepare(&record));
    ++(record.is_link() ? m_report.links : m_report.compiles);
    const Assessment& assessment = TRY(checker_for(record))->check(found);
    m_checks->usage.take_files(record);

    std::string output = absolute_path(record.directory, record.output);
    Location where = location_of(found, m_input);
    for (const CommandFinding& finding : assessment.findings) {
      Location& location = m_report.findings.all[finding.index].locations.emplace_back(where);
      location.evidence = finding.evidence;
    }
    m_coverage.take(found, output);
    if (m_recorded && !found.is_unrecorded) {
      check_outcome(record, output, where);
      m_modules.take(record);
    } else if (found.line > 0) {
      m_failures->take_logged_command(record, found.line);
    }
    if (m_observer) {
      m_observer(record, where, assessment.would_apply);
    }
    m_is_projects =
        m_is_projects || lies_in(parent_path(m_checks->rules.policy.project_file), where.file);
    m_mpis.take(record, where, assessment.links, *m_checks);
    if (assessment.links) {
      add_link(found, assessment.configuration, output, where);
    }
    if (!record.sources.empty()) {
      programs_of(assessment.configuration)
          .add_object(std::move(output), std::move(where), assessment.traits);
    }
    return success();
  }

  void add_link(const FoundCommand& found, std::string configuration, const std::string& output,
                const Location& where) {
    const Command command = m_checks->facts.parse(found.record.asked);
    // In a log only the compiles show that the folder of a link's objects is a configuration.
    const std::string folder(folder_below_target(cmake_object_of(command)));
    if (!folder.empty() && m_programs.contains(folder)) {
      configuration = folder;
    }
    programs_of(configuration)
        .add_link(output, where, command, found.record.directory, m_checks->facts,
                  may_link_device_code(found, command));
  }

  void check_outcome(const Record& record, const std::string& output, const Location& where) {
    std::string evidence = m_input.is_of_elsewhere() ? "" : sign_of_rewriting(record, output);
    if (!evidence.empty()) {
      m_checks->hazards.report("bypassed-object", {output, 0, std::move(evidence)});
    }
    if (record.failed()) {
      m_has_failure = true;
      m_checks->hazards.report("failed-command", {where.file, 0, record.failure_text()});
      m_failures->take_failed_command(record, where, [&](std::string_view line) {
        return m_checks->hazards.check_line(line, where);
      });
    }
  }

  void check_programs() {
    Words linked;
    for (auto& [configuration, programs] : m_programs) {
      for (const auto& [path, members] : m_archives) {
        programs.add_archive(path, members);
      }
      programs.check(m_checks->hazards);
      append(linked, programs.linked_objects());
    }
    if (!m_recorded || m_input.is_of_elsewhere()) {
      return;
    }
    for (Location& location : m_coverage.bypassed_objects(linked)) {
      m_checks->hazards.report("bypassed-object", std::move(location));
    }
  }

  // A log may be of a part of a build, and so may records that end in a failure, unless CMake's
  // files say what is missing.
  void check_rule_usage() {
    const bool is_cmakes = !m_input.cmake_root.empty();
    const bool is_whole = m_input.kind != Input::Kind::log && (is_cmakes || !m_has_failure);
    const bool has_its_rules =
        m_checks->rules.question != Question::none && (m_recorded || is_cmakes || m_is_projects);
    if (!is_whole || !has_its_rules) {
      return;
    }
    std::vector<CMakeProject::Product> unseen = m_coverage.unseen();
    if (!m_recorded && !is_cmakes) {
      unseen.push_back({"/a.out", "/a.o", true}); // a database shows no links
    }
    m_checks->usage.report(unseen, m_checks->hazards, m_report.findings);
  }

  void note_stamped_libraries() {
    if (!m_input.records || !m_input.records->stamp) {
      return;
    }
    for (const auto& [name, id] : m_input.records->stamp->libraries) {
      m_report.findings.unchecked.insert(
          formatted("{} loads {}, which has a stamp of its own to audit", m_input.name, name));
    }
  }

  void check_expiry() {
    for (const Rule& rule : m_checks->rules.policy.rules) {
      if (!rule.expires.empty() && rule.expires < today()) {
        m_checks->hazards.report("expired-rule",
                                 {rule.origin.file, rule.origin.line,
                                  formatted("{} expired on {}", rule.id, rule.expires), rule.id});
      }
    }
  }

  Input& m_input;
  PolicyRequest m_request;
  const CommandObserver& m_observer;
  Report& m_report;
  bool m_recorded;
  Coverage m_coverage;
  StaleModules m_modules;
  MixedMpis m_mpis;
  std::unique_ptr<Checks> m_checks;
  std::optional<FailureChecks> m_failures;
  std::deque<Policy> m_sub_build_policies;
  std::map<std::string, CommandChecker> m_checkers; // by the root of the sub-build, or ""
  std::map<std::string, Programs> m_programs;       // by configuration
  std::vector<std::pair<std::string, Words>> m_archives;
  Location m_log_line;
  bool m_has_progress_lines = false;
  bool m_has_failure = false;
  bool m_is_projects = false; // a source lies in the project whose rule file is in force
};

} // namespace

Status audit_input(const std::string& name, const PolicyRequest& request,
                   const CommandObserver& observer, Report& report) {
  Input input = TRY(Input::open(name));
  report.inputs.push_back(input.name);
  const bool is_bundle = input.records && input.records->kind == RecordedBuild::Kind::bundle;
  if (is_bundle && request.machine.empty() && request.use.empty() && request.assumptions.empty()) {
    return repeat_bundled_audit(input, observer, report);
  }
  return InputAudit(input, request, observer, report).run();
}

} // namespace flagman
