#include "inspecting/bisect/workbench.hpp"

#include "inspecting/ingest/recorded_build.hpp"
#include "planning/cmake/cmake.hpp"
#include "state/journal.hpp"
#include "state/kept_files.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"
#include "support/process/children.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

using Mode = TrialSettings::Mode;

constexpr size_t k_quoted_lines = 12;
constexpr int k_signal_status = 128;
// A batch system signals the processes of a job one by one, so flagman's turn may be yet to come.
constexpr double k_signal_lag_seconds = 0.2;

Process compile_of(const Record& step, const std::string& log, const BuildTool& tool) {
  const std::string line = formatted("cd {} && exec {} -- {}", shell_quote(step.directory),
                                     shell_quote(own_executable()), shell_line(step.asked));
  return tool.shell_for(line, log, step);
}

} // namespace

Status interruption(int signal) {
  return fail_with(k_signal_status + signal, formatted("stopped by signal {}", signal));
}

void mask_log(const std::string& log) {
  const std::string text = read_file_or_empty(log);
  if (const std::string shown = masked(text); shown != text) {
    llvm::consumeError(replace_file(log, shown));
  }
}

Process BuildTool::shell_for(const std::string& line, const std::string& log) const {
  return {.path = "/bin/sh",
          .words = {"sh", "-c", R"(exec /bin/sh -c "$1" </dev/null >>"$2" 2>&1)", "sh", line, log},
          .environment = environment};
}

Process BuildTool::shell_for(const std::string& line, const std::string& log,
                             const Record& step) const {
  Process process = shell_for(line, log);
  for (const auto& [name, value] : step.environment) {
    if (!find_variable(name)) {
      process.environment.emplace(name, value); // the makefile may have set it
    }
  }
  return process;
}

Result<BuildTool> BuildTool::find(const TestRequest& request) {
  BuildTool tool = {.journal = real_path(TRY(find_journal(request.build))),
                    .command = request.make};
  if (!is_directory(tool.journal)) {
    return fail("{} is a file; name the build's directory", request.build);
  }
  const auto is_own = [&](const std::string& name) {
    return is_users_own(join_path(tool.journal, name));
  };
  if (!is_users_own(tool.journal) || !std::ranges::all_of(journal_files(tool.journal), is_own)) {
    return fail("{} holds records of another user's, and flagman runs nothing from those",
                tool.journal);
  }
  if (variable_is_on("FLAGMAN_DISABLE")) {
    return fail("FLAGMAN_DISABLE is set, so no rule could take effect");
  }
  // Records name their directories as the kernel does, with links resolved.
  const bool is_in_build = file_name(tool.journal) == k_journal_name;
  tool.root = real_path(is_in_build ? std::string(parent_path(tool.journal))
                                    : absolute_path(TRY(working_directory()), request.build));
  tool.policy = TRY(policy_for(find_build_tree(tool.root).project_candidates));
  tool.project_file = join_path(tool.root, k_project_file);
  const auto holds = [&](std::string_view name) {
    return is_regular_file(join_path(tool.root, name));
  };

  Words own_command;
  if (holds("CMakeCache.txt")) {
    const std::string cache = TRY(read_file(join_path(tool.root, "CMakeCache.txt")));
    const std::string cmake = cmake_cache_value(cache, "CMAKE_COMMAND");
    own_command = {is_regular_file(cmake) ? cmake : "cmake", "--build", tool.root};
    tool.project_file = join_path(cmake_cache_value(cache, "CMAKE_HOME_DIRECTORY"), k_project_file);
    tool.environment["CMAKE_BUILD_PARALLEL_LEVEL"] = std::to_string(request.jobs);
    tool.environment["MAKEFLAGS"] = formatted("-j{}", request.jobs);
    tool.is_parallel = true;
  } else if (holds("build.ninja")) {
    own_command = {"ninja", "-C", tool.root, formatted("-j{}", request.jobs)};
    tool.is_parallel = true;
  } else if (std::ranges::any_of(Words{"GNUmakefile", "makefile", "Makefile"}, holds)) {
    own_command = {"make"};
  }
  if (tool.command.empty() && own_command.empty()) {
    return fail("{} holds no CMakeCache.txt, build.ninja or makefile; say with --make how it is "
                "built",
                tool.root);
  }
  if (tool.command.empty()) {
    // A makefile may use $(PWD), which `make -C` does not set.
    const bool must_go_there = !tool.is_parallel && tool.root != TRY(working_directory());
    const std::string line = shell_line(own_command);
    tool.command = must_go_there ? formatted("cd {} && {}", shell_quote(tool.root), line) : line;
  }

  const std::string& in_force = tool.policy.project_file;
  if (!in_force.empty()) {
    tool.project_file = in_force;
  }
  // A build that `flagman record` ran is run as that would run it.
  const std::string links = kept_path(Kept::compiler_links, join_path(tool.root, k_journal_name));
  if (is_directory(links)) {
    tool.environment["PATH"] = formatted("{}:{}", links, variable("PATH"));
    tool.environment["FLAGMAN_PROJECT"] = in_force.empty() ? tool.root : in_force;
  }
  return tool;
}

Workbench::Workbench(BuildTool tool, std::string_view name, size_t jobs)
    : m_tool(std::move(tool)), m_jobs(jobs), m_paths{kept_path(Kept::trials, m_tool.journal)},
      m_logs(join_path(m_paths.directory, name)), m_files(m_paths.directory, m_graph) {
  m_tool.environment[std::string(k_trial_variable)] = m_paths.directory;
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
    if (failure.exit_status >= k_signal_status) {
      failure.message += "; run the same command again to resume";
    }
    if (Status trouble = m_files.retreat()) {
      report_warning(take_failure(std::move(trouble)).message);
    }
    status = fail_with(failure.exit_status, failure.message);
  }
  remove_tree(m_paths.journal);
  remove_file(m_paths.rules);
  remove_file(m_paths.settings);
  return status;
}

Status Workbench::claim() {
  if (const std::optional<TrialSettings> other = optional_of(TrialSettings::read(m_paths.settings));
      other && !other->has_ended() && other->process != real_path("/proc/self")) {
    // Whether a search on another host has ended cannot be seen, and a job that is started again
    // seldom gets the same node.
    if (other->host == host_name()) {
      return fail("process {} is already searching {}", file_name(other->process), m_tool.root);
    }
    report_warning(formatted("taking over from the search that ran on {}", other->host));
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
  TRY_STATUS(read_records(m_paths.journal, records));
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
  TrialSettings settings = {mode, host_name(), real_path("/proc/self"), backup.directory()};
  for (const Record* step : experiment.steps) {
    append(settings.outputs, outputs_of(*step));
    settings.outputs.push_back(ninja_intermediate_of(*step));
  }
  TRY_STATUS(replace_file(m_paths.rules, experiment.rules));
  return settings.write(m_paths.settings);
}

// This only fills the store. Whatever fails here is compiled again when the build tool asks for it.
Status Workbench::compile_side_by_side(const Experiment& experiment, const std::string& log) {
  TRY_STATUS(announce(Mode::compile, experiment));
  Children children(m_signals);
  size_t next = 0;
  while (next < experiment.unordered.size() || children.size() > 0) {
    if (next < experiment.unordered.size() && children.size() < m_jobs) {
      const Record& step = *experiment.unordered[next];
      llvm::consumeError(children.start(next++, compile_of(step, log, m_tool)));
    } else if (const std::optional<Children::Ended> ended = children.wait();
               ended && ended->outcome.interrupted) {
      return interruption(ended->outcome.signal);
    }
  }
  return success();
}

Result<Rebuild> Workbench::run_tool(const std::string& log) {
  remove_tree(m_paths.journal);
  const Outcome outcome = TRY(run_in_shell(m_tool.command, log));
  Rebuild rebuild = {.succeeded = outcome.succeeded(), .log = log};
  TRY_STATUS(read_records(m_paths.journal, rebuild.records));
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
  const Words lines = split(read_file_or_empty(rebuild.log), "\n");
  std::string ending;
  for (const std::string& line : std::span(lines).last(std::min(lines.size(), k_quoted_lines))) {
    ending += "\n  " + line;
  }
  return fail("the rebuild with `{}` failed; its output is in {}{}", m_tool.command, rebuild.log,
              ending);
}

Result<Outcome> Workbench::run_in_shell(const std::string& line, const std::string& log,
                                        double time_limit) {
  Process process = m_tool.shell_for(line, log);
  process.time_limit = time_limit;
  Outcome outcome = TRY(run(process, m_signals));
  mask_log(log);
  if (outcome.interrupted && !outcome.timed_out) {
    return interruption(outcome.signal);
  }
  if (outcome.signal != 0) {
    outcome.exit_status = k_signal_status + outcome.signal;
  }
  // What ends flagman ends the command too, and is no verdict on it.
  const bool was_ended =
      has(std::array{SIGHUP, SIGINT, SIGTERM, SIGKILL}, outcome.exit_status - k_signal_status);
  if (const int signal = sleep_unless_stopped(was_ended ? k_signal_lag_seconds : 0, m_signals)) {
    return interruption(signal);
  }
  return outcome;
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
