#include "inspecting/workbench/workbench.hpp"

#include "inspecting/workbench/redating.hpp"
#include "state/journal.hpp"
#include "state/kept_files.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace flagman {
namespace {

using Mode = TrialSettings::Mode;

constexpr size_t k_quoted_lines = 12;
constexpr double k_moment_seconds = 0.05;
// A batch system signals the processes of a job one by one, so flagman's turn may be yet to come.
constexpr double k_signal_lag_seconds = 0.2;
// How long a build may go on writing after the last sign of life from the search that ran it.
constexpr double k_afterlife_seconds = 5;
constexpr double k_any_time = std::numeric_limits<double>::max();

// libtool ends a compile with `mv -f x.loT x.lo`, after the launcher has gone. With the present
// date, x.lo would vouch for a trial's object.
constexpr std::string_view k_mv_for_libtool = R"(case $2 in *.loT)
  name=${2##*/}
  for object in "${2%.loT}.o" "${2%"$name"}.libs/${name%.loT}.o"; do
    [ -e "$object" ] && [ "$object" -ot "$2" ] && touch -r "$object" "$2"
  done
esac
exec mv "$@"
)";

Process compile_of(const Record& step, const std::string& log, const BuildTool& tool) {
  const std::string line = formatted("cd {} && exec {} -- {}", shell_quote(step.directory),
                                     shell_quote(own_executable()), shell_line(step.asked));
  return tool.shell_for(line, log, step);
}

} // namespace

Workbench::Workbench(BuildTool tool, std::string_view name)
    : m_tool(std::move(tool)), m_paths{kept_path(Kept::trials, m_tool.journal)},
      m_logs(join_path(m_paths.directory, name)), m_claim(m_paths.directory, m_tool.root),
      m_backup(m_paths.backup), m_files(m_tool.root, m_backup, m_graph) {
  m_tool.environment[std::string(k_trial_variable)] = m_paths.directory;
  // CMake would not install a file again that is less than a second newer.
  m_tool.environment["CMAKE_INSTALL_ALWAYS"] = "1";
}

Status Workbench::lend(const std::function<Status()>& work) {
  TRY_STATUS(m_claim.take(m_signals));
  const auto borrow = [&]() -> Status {
    TRY_STATUS(open());
    TRY_STATUS(work());
    return close();
  };
  Status status = borrow();
  if (!m_claim.is_held()) {
    return status; // the files are another search's now
  }
  if (status) {
    Failure failure = take_failure(std::move(status));
    if (failure.exit_status >= k_signal_status) {
      failure.message += "; run the same command again to resume";
    }
    if (Status trouble = change_files([&] { return m_files.retreat(); })) {
      report_warning(take_failure(std::move(trouble)).message);
    }
    status = fail_with(failure.exit_status, failure.message);
  }
  for (const std::string& path : {m_paths.rules, m_paths.settings, m_paths.opened, m_paths.varied,
                                  m_paths.programs, m_paths.shims}) {
    remove_tree(path);
  }
  m_claim.release();
  return status;
}

Status Workbench::open() {
  // An interrupted search has left its backup, which holds unless the user has built since.
  const std::string state = journal_state(m_tool.journal);
  if (optional_of(read_file(journal_state_file())) != state) {
    m_backup.drop();
  }
  TRY_STATUS(note_changes(m_claim.last_sign_of_life() + k_afterlife_seconds));
  TRY_STATUS(replace_file(journal_state_file(), state));
  Records records;
  TRY_STATUS(read_records(m_tool.journal, records));
  m_graph = BuildGraph(m_tool.root, records);
  if (!m_backup.paths().empty()) {
    TRY_STATUS(change_files([&] { return m_files.retreat(); }));
    m_graph = BuildGraph(m_tool.root, records);
  }

  if (!file_status(logbook_path())) {
    remove_tree(m_logs); // those of a search that has ended
  }
  remove_tree(m_paths.programs);
  TRY_STATUS(create_directories(m_logs));
  const auto is_libtools = [](const Records::value_type& entry) {
    return !libtool_target_of(entry.first).empty();
  };
  if (std::ranges::any_of(records, is_libtools)) {
    TRY_STATUS(write_shim(m_paths.shims, "mv", k_mv_for_libtool));
    m_tool.environment["PATH"] = m_tool.path_with(m_paths.shims);
  }

  TRY_STATUS(announce(Mode::ordinary, {}));
  TRY_STATUS(change_files([&] { return bring_up_to_date(); }));
  if (m_files.has_doubts()) {
    TRY_STATUS(change_files([&] { return settle_doubts(); }));
  }
  m_backup.release_held();
  m_installed = "";
  TRY_STATUS(write_file(m_paths.opened, "\n"));
  TRY_STATUS(announce(Mode::swap, {}));
  return m_tool.is_generated ? success() : change_files([&] { return try_the_makefile(); });
}

Status Workbench::try_the_makefile() {
  TRY_STATUS(m_files.provoke_products());
  TRY_STATUS(run_tool_or_fail());
  m_files.note_loose_products();
  if (TRY(m_files.provoke_whole_programs())) {
    const uint64_t dates = dates_in(m_tool.root);
    TRY_STATUS(run_tool_or_fail());
    if (dates_in(m_tool.root) != dates) {
      m_mode = Mode::swap_and_generate;
    }
  }
  return m_files.return_to_base();
}

Status Workbench::bring_up_to_date() {
  TRY_STATUS(m_files.keep_all());
  TRY_STATUS(run_tool_or_fail());
  Records records = m_graph.records();
  TRY_STATUS(read_records(m_paths.journal, records));
  m_graph = BuildGraph(m_tool.root, std::move(records));
  TRY_STATUS(m_files.keep_all());
  return m_backup.keep_as_base();
}

Status Workbench::settle_doubts() {
  TRY_STATUS(m_files.provoke_doubtful());
  TRY_STATUS(run_tool_or_fail());
  TRY_STATUS(m_files.keep_remade());
  return m_files.return_to_base();
}

// One more ordinary build comes first, for what flagman cannot see being made from a program, such
// as a generated source.
Status Workbench::close() {
  TRY_STATUS(install({}));
  TRY_STATUS(change_files([&] { return m_files.restore(); }));
  // Without this file no later search trusts the backup, of which a kill might leave a part.
  remove_file(journal_state_file());
  remove_file(logbook_path());
  m_backup.drop();
  empty_store();
  return success();
}

// What changes in here is the search's doing, and what changes at any other time is the user's.
Status Workbench::change_files(const std::function<Status()>& change) {
  TRY_STATUS(note_changes(k_any_time)); // a test such as `make check` builds too
  TRY_STATUS(m_backup.heed_users_changes());
  TRY_STATUS(create_directories(m_paths.journal));
  TRY_STATUS(change());
  return note_changes(k_any_time);
}

Status Workbench::note_changes(double until) {
  if (is_directory(m_paths.journal)) {
    TRY_STATUS(m_backup.note_changes(until));
    remove_tree(m_paths.journal);
  }
  return success();
}

Status Workbench::announce(Mode mode, const Experiment& experiment) const {
  TrialSettings settings = {mode, host_name(), real_path("/proc/self")};
  for (const Record* step : experiment.steps) {
    append(settings.outputs, outputs_of(*step));
    settings.outputs.push_back(ninja_intermediate_of(*step));
  }
  TRY_STATUS(replace_file(m_paths.rules, experiment.rules));
  return settings.write(m_paths.settings);
}

Result<std::optional<Children::Ended>> Workbench::wait_for(Children& children) {
  std::optional<Children::Ended> ended;
  double pause = k_moment_seconds;
  if (children.size() > 0) {
    ended = children.wait();
    pause = 0;
  }
  if (ended) {
    Outcome& outcome = ended->outcome;
    if (outcome.interrupted && !outcome.timed_out) {
      return interruption(outcome.signal);
    }
    if (outcome.signal != 0) {
      outcome.exit_status = k_signal_status + outcome.signal;
    }
    // What ends flagman ends the command too, and is no verdict on it.
    if (has(std::array{SIGHUP, SIGINT, SIGTERM, SIGKILL}, outcome.exit_status - k_signal_status)) {
      pause = k_signal_lag_seconds;
    }
  }
  if (const int signal = sleep_unless_stopped(pause, m_signals)) {
    return interruption(signal);
  }
  TRY_STATUS(m_claim.renew());
  return ended;
}

// This only fills the store. Whatever fails here is compiled again when the build tool asks for it.
Status Workbench::compile_side_by_side(const Experiment& experiment, const std::string& log) {
  TRY_STATUS(announce(Mode::compile, experiment));
  Children children(m_signals);
  size_t next = 0;
  while (next < experiment.unordered.size() || children.size() > 0) {
    if (next < experiment.unordered.size() && children.size() < m_tool.jobs) {
      const Record& step = *experiment.unordered[next];
      llvm::consumeError(children.start(next++, compile_of(step, log, m_tool)));
    } else {
      TRY(wait_for(children));
    }
  }
  // The build tool has to find the records of its own commands alone.
  for (const std::string& name : list_directory(m_paths.journal)) {
    remove_tree(join_path(m_paths.journal, name));
  }
  return success();
}

Result<Rebuild> Workbench::run_tool(const std::string& log) {
  Children children(m_signals);
  TRY_STATUS(children.start(0, m_tool.shell_for(m_tool.command, log)));
  Result<std::optional<Children::Ended>> ended = wait_for(children);
  while (ended && !*ended) {
    ended = wait_for(children);
  }
  mask_log(log);
  Rebuild rebuild = {.succeeded = TRY(std::move(ended))->outcome.succeeded(), .log = log};
  TRY_STATUS(read_records(m_paths.journal, rebuild.records));
  return rebuild;
}

Status Workbench::run_tool_or_fail() {
  const Rebuild rebuild = TRY(run_tool(next_log()));
  return rebuild.succeeded ? success() : build_failure(rebuild);
}

// A step that the build tool passed over belongs to another target, or to a source that is gone.
Status Workbench::check_skipped_steps(const Experiment& experiment, const Rebuild& rebuild) const {
  for (const Record* step : experiment.steps) {
    const Words paths = outputs_of(*step);
    if (!rebuild.records.contains(step->key()) && !paths.empty() &&
        m_backup.differs(paths.front(), Backup::Version::base) &&
        date_of(paths.front()) > k_trial_output_time) {
      return fail("`{}` made {} without flagman; give --make the command that made this build",
                  m_tool.command, paths.front());
    }
  }
  return success();
}

Result<Rebuild> Workbench::rebuild(const Experiment& experiment) {
  m_installed.reset();
  Rebuild rebuild;
  TRY_STATUS(change_files([&]() -> Status {
    TRY_STATUS(m_files.prepare_for(experiment.steps));
    remove_tree(m_paths.varied);
    const std::string log = next_log();
    if (!m_tool.is_generated && m_tool.jobs > 1 && experiment.unordered.size() > 1) {
      TRY_STATUS(compile_side_by_side(experiment, log));
    }
    TRY_STATUS(announce(m_mode, experiment));
    rebuild = TRY(run_tool(log));
    if (!experiment.steps.empty()) {
      TRY_STATUS(m_files.date_back_loose());
    }
    if (m_mode != Mode::swap) {
      TRY_STATUS(announce(Mode::swap, experiment)); // for a test that builds
    }
    if (!rebuild.succeeded) {
      return success();
    }
    TRY_STATUS(check_skipped_steps(experiment, rebuild));
    TRY_STATUS(m_files.check_archives());
    m_installed = experiment.rules;
    return m_files.undo_passed_over();
  }));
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
  const Words lines = split(read_file_or_empty(rebuild.log), "\n");
  std::string ending;
  for (const std::string& line : std::span(lines).last(std::min(lines.size(), k_quoted_lines))) {
    ending += "\n  " + line;
  }
  return fail("the rebuild with `{}` failed; its output is in {}{}", m_tool.command, rebuild.log,
              ending);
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
