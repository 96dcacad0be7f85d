#include "inspecting/bisect/workbench.hpp"

#include "state/journal.hpp"
#include "state/kept_files.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

using Mode = TrialSettings::Mode;

constexpr size_t k_quoted_lines = 12;

std::string end_of_log(const std::string& log) {
  const Words lines = split(read_file_or_empty(log), "\n");
  std::string text;
  for (const std::string& line : std::span(lines).last(std::min(lines.size(), k_quoted_lines))) {
    text += "\n  " + line;
  }
  return text;
}

} // namespace

Workbench::Workbench(BuildTool tool, std::string_view name, size_t jobs)
    : m_tool(std::move(tool)), m_jobs(jobs), m_directory(kept_path(Kept::trials, m_tool.journal)),
      m_logs(join_path(m_directory, name)), m_files(m_directory, m_graph) {
  m_tool.environment[std::string(k_trial_variable)] = m_directory;
}

Status Workbench::lend(const std::function<Status()>& work) {
  TRY_STATUS(claim());
  const auto borrow = [&]() -> Status {
    TRY_STATUS(open());
    TRY_STATUS(work());
    return close();
  };
  Status status = borrow();
  if (status) {
    Failure failure = take_failure(std::move(status));
    if (is_interruption(failure)) {
      failure.message += "; run the same command again to resume";
    }
    if (Status trouble = m_files.retreat()) {
      report_warning(take_failure(std::move(trouble)).message);
    }
    status = fail_with(failure.exit_status, failure.message);
  }
  remove_tree(trial_journal(m_directory));
  remove_file(trial_rule_file(m_directory));
  remove_file(trial_settings_file(m_directory));
  return status;
}

Status Workbench::claim() {
  if (const std::optional<TrialSettings> other = optional_of(TrialSettings::read(m_directory));
      other && !other->owner.has_ended() && other->owner.process != TrialOwner::self().process) {
    // Whether a search on another host has ended cannot be seen, and a job that is started again
    // seldom gets the same node.
    if (other->owner.host == host_name()) {
      return fail("process {} is already searching {}", file_name(other->owner.process),
                  m_tool.root);
    }
    report_warning(formatted("taking over from the search that ran on {}", other->owner.host));
  }
  TRY_STATUS(create_directories(m_logs));
  return announce(Mode::ordinary, {});
}

Status Workbench::open() {
  Records records;
  TRY_STATUS(read_records(m_tool.journal, records));
  m_graph = BuildGraph(m_tool.root, records);

  // An interrupted search has left its backups, which hold unless the user has built since.
  const std::string state = journal_state(m_tool.journal);
  if (optional_of(read_file(journal_state_file())) == state) {
    TRY_STATUS(m_files.retreat());
  } else {
    m_files.drop_backups();
  }
  TRY_STATUS(replace_file(journal_state_file(), state));

  TRY_STATUS(m_files.keep_as_found());
  if (!file_status(logbook_path())) {
    remove_tree(m_logs); // those of a search that has ended
    TRY_STATUS(create_directories(m_logs));
  }
  const Rebuild update = TRY(run_tool(next_log()));
  if (!update.succeeded) {
    return build_failure(update);
  }
  TRY_STATUS(read_records(trial_journal(m_directory), records));
  m_graph = BuildGraph(m_tool.root, std::move(records));
  TRY_STATUS(m_files.keep_as_base(m_tool.root));
  m_installed = "";
  return announce(Mode::swap, {});
}

// One more ordinary build comes first, for what flagman cannot see being made from a program, such
// as a copy of it.
Status Workbench::close() {
  TRY_STATUS(install({}));
  TRY_STATUS(m_files.restore());
  // Without this file no later search trusts the backups, of which a kill might leave a part.
  remove_file(journal_state_file());
  remove_file(logbook_path());
  m_files.drop_backups();
  empty_store();
  return success();
}

Status Workbench::announce(Mode mode, const Experiment& experiment) const {
  const Backup& backup = mode == Mode::ordinary ? m_files.before() : m_files.base();
  TrialSettings settings = {TrialOwner::self(), mode, backup.directory()};
  for (const Record* step : experiment.steps) {
    append(settings.outputs, outputs_of(*step));
    if (std::string intermediate = ninja_intermediate_of(*step); !intermediate.empty()) {
      settings.outputs.push_back(std::move(intermediate));
    }
  }
  TRY_STATUS(replace_file(trial_rule_file(m_directory), experiment.rules));
  return settings.write(m_directory);
}

// This only fills the store. Whatever fails here is compiled again when the build tool asks for it.
Status Workbench::compile_side_by_side(const Experiment& experiment, const std::string& log) {
  std::vector<ShellCommand> compiles;
  for (const Record* step : experiment.unordered) {
    ShellCommand& compile = compiles.emplace_back(
        ShellCommand{.line = formatted("cd {} && exec {} -- {}", shell_quote(step->directory),
                                       shell_quote(own_executable()), shell_line(step->asked)),
                     .log = log,
                     .environment = m_tool.environment});
    for (const auto& [name, value] : step->environment) {
      if (!find_variable(name)) {
        compile.environment.emplace(name, value); // the makefile may have set it
      }
    }
  }
  TRY_STATUS(announce(Mode::compile, experiment));
  return run_side_by_side(compiles, m_jobs, m_signals);
}

Result<Rebuild> Workbench::run_tool(const std::string& log) {
  remove_tree(trial_journal(m_directory));
  const ShellOutcome outcome =
      TRY(run_in_shell({m_tool.command, log, m_tool.environment}, 0, m_signals));
  Rebuild rebuild = {.succeeded = outcome.exit_status == 0, .log = log};
  TRY_STATUS(read_records(trial_journal(m_directory), rebuild.records));
  return rebuild;
}

// A step that the build tool passed over belongs to another target, or to a source that is gone.
Status Workbench::settle_skipped_steps(const Experiment& experiment, const Rebuild& rebuild) const {
  for (const Record* step : experiment.steps) {
    if (rebuild.records.contains(step->key())) {
      continue;
    }
    const Words paths = outputs_of(*step);
    if (!paths.empty() &&
        file_status(paths.front()).value_or(FileStatus{}).modified > k_trial_output_time) {
      return fail("`{}` made {} without flagman; give --make the command that made this build",
                  m_tool.command, paths.front());
    }
    TRY_STATUS(m_files.undo(*step));
  }
  return success();
}

Result<Rebuild> Workbench::rebuild(const Experiment& experiment) {
  m_installed.reset();
  TRY_STATUS(m_files.prepare_for(experiment.steps));
  const std::string log = next_log();
  if (!m_tool.is_parallel && m_jobs > 1 && experiment.unordered.size() > 1) {
    TRY_STATUS(compile_side_by_side(experiment, log));
  }
  TRY_STATUS(announce(Mode::swap, experiment));
  Rebuild rebuild = TRY(run_tool(log));
  if (rebuild.succeeded) {
    TRY_STATUS(settle_skipped_steps(experiment, rebuild));
    m_installed = experiment.rules;
  }
  return rebuild;
}

Status Workbench::install(const Experiment& experiment) {
  if (m_installed == experiment.rules) {
    return success();
  }
  const Rebuild result = TRY(rebuild(experiment));
  return result.succeeded ? success() : build_failure(result);
}

Status Workbench::build_failure(const Rebuild& rebuild) const {
  return fail("the rebuild with `{}` failed; its output is in {}{}", m_tool.command, rebuild.log,
              end_of_log(rebuild.log));
}

Result<ShellOutcome> Workbench::run_test(const std::string& line, double time_limit,
                                         const std::string& log) {
  return run_in_shell({line, log, m_tool.environment}, time_limit, m_signals);
}

std::string Workbench::journal_state_file() const {
  return join_path(m_directory, "journal-state");
}

std::string Workbench::logbook_path() const {
  return join_path(m_logs, "logbook");
}

std::string Workbench::next_log() const {
  for (size_t number = 1;; ++number) {
    std::string path = formatted("{}/build-{:02}.log", m_logs, number);
    if (!file_status(path)) {
      return path;
    }
  }
}

} // namespace flagman
