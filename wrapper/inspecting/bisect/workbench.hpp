// Lends a build to a search: rebuilds it under other rules, and gives it back as it was.
//
// Trials are made in place and by the build's own tool, since the test runs the programs by their
// real paths, and only that tool knows every archive and step. inspecting/bisect/trial.hpp has the
// launcher's part. All that is kept meanwhile lies in .flagman/trials.
#pragma once

#include "inspecting/bisect/build_files.hpp"
#include "inspecting/bisect/trial.hpp"
#include "planning/config/policy.hpp"

#include <functional>

namespace flagman {

// What `bisect` and `retest` are both told.
struct TestRequest {
  std::string build;
  std::string test;
  std::string make;      // empty for the build's own tool
  double time_limit = 0; // seconds; 0 for none
  size_t repeat = 1;
  size_t jobs = 1;
};

// Where a recorded build is, and how to run it again.
struct BuildTool {
  std::string root;
  std::string journal;
  Policy policy;
  std::string project_file; // the project's rule file, or else where it belongs

  std::string command; // for the shell
  VariableEdits environment;
  // Whether the command compiles side by side. A makefile written by hand may not be safe for that.
  bool is_parallel = false;

  static Result<BuildTool> find(const TestRequest& request);

  // For a command line without input, whose output is appended to `log`.
  Process shell_for(const std::string& line, const std::string& log) const;
  // The same, with the variables that the build had set for `step`.
  Process shell_for(const std::string& line, const std::string& log, const Record& step) const;
};

// The failure of a subcommand that `signal` has asked to stop.
Status interruption(int signal);
// A build prints its commands, and a compiler may quote a macro's value.
void mask_log(const std::string& log);

struct Experiment {
  std::string rules; // the text of a rule file; empty for the build as it stands
  Steps steps;       // the commands that those rules change
  // Those of them that are new to the store, and can be compiled in any order.
  Steps unordered;
};

struct Rebuild {
  bool succeeded = false;
  Records records; // of the commands that the build tool ran
  std::string log;
};

class Workbench {
public:
  // `name` is the subcommand's, and that of the directory for its logs.
  Workbench(BuildTool tool, std::string_view name, size_t jobs);

  // Brings the build up to date, calls `work`, and puts the build back however that ends.
  Status lend(const std::function<Status()>& work);

  const BuildTool& tool() const { return m_tool; }
  const BuildGraph& graph() const { return m_graph; }
  const std::string& log_directory() const { return m_logs; }
  // It is removed once the work is done, and so exists only for a search that can be resumed.
  std::string logbook_path() const { return m_logs + "/logbook"; }

  Result<Rebuild> rebuild(const Experiment& experiment);
  // Unless it is that which stands in the build already. Fails if the build tool does.
  Status install(const Experiment& experiment);
  // Runs a command line without input, and appends its output to `log`. It has the environment of
  // the last rebuild, since a test such as `make check` may build too. A signal that ends it shows
  // in the exit status, as in the shell, and one that asks flagman to stop makes this fail.
  Result<Outcome> run_in_shell(const std::string& line, const std::string& log,
                               double time_limit = 0);
  void empty_store() const { remove_tree(m_paths.store); }

private:
  Status claim();
  Status open();
  Status close();
  Status announce(TrialSettings::Mode mode, const Experiment& experiment) const;
  Status compile_side_by_side(const Experiment& experiment, const std::string& log);
  Result<Rebuild> run_tool(const std::string& log);
  Status settle_skipped_steps(const Experiment& experiment, const Rebuild& rebuild) const;
  Status build_failure(const Rebuild& rebuild) const;
  std::string journal_state_file() const { return m_paths.directory + "/journal-state"; }
  std::string next_log() const;

  BuildTool m_tool;
  size_t m_jobs;
  TrialPaths m_paths;
  std::string m_logs;
  BuildGraph m_graph;
  BuildFiles m_files;
  std::optional<std::string> m_installed; // the rules that stand in the build, if it is whole
  HeldSignals m_signals;
};

} // namespace flagman
