// Lends a build to a search: rebuilds it under other rules, and gives it back as it was.
//
// Trials are made in place and by the build's own tool, since only that tool knows every archive
// and step. inspecting/workbench/trial.hpp has the launcher's part. All that is kept meanwhile lies
// in .flagman/trials.
#pragma once

#include "inspecting/workbench/build_files.hpp"
#include "inspecting/workbench/build_tool.hpp"
#include "inspecting/workbench/claim.hpp"
#include "inspecting/workbench/trial.hpp"
#include "support/process/children.hpp"

#include <functional>

namespace flagman {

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
  Workbench(BuildTool tool, std::string_view name);

  // Brings the build up to date, calls `work`, and puts the build back however that ends.
  Status lend(const std::function<Status()>& work);

  const BuildTool& tool() const { return m_tool; }
  const BuildGraph& graph() const { return m_graph; }
  const TrialPaths& paths() const { return m_paths; }
  const HeldSignals& signals() const { return m_signals; }
  const BuildFiles& files() const { return m_files; }
  const std::string& log_directory() const { return m_logs; }
  // It is removed once the work is done, and so exists only for a search that can be resumed.
  std::string logbook_path() const { return m_logs + "/logbook"; }

  Result<Rebuild> rebuild(const Experiment& experiment);
  // Unless it is that which stands in the build already. Fails if the build tool does.
  Status install(const Experiment& experiment);
  void empty_store() const { remove_tree(m_paths.store); }

  // The next child to end, or nothing after a moment. A signal that has ended it shows in its exit
  // status, as in the shell. Fails when the search has to stop.
  Result<std::optional<Children::Ended>> wait_for(Children& children);

private:
  Status open();
  Status bring_up_to_date();
  Status settle_doubts();
  Status try_the_makefile();
  Status close();
  Status change_files(const std::function<Status()>& change);
  Status note_changes(double until);
  Status announce(TrialSettings::Mode mode, const Experiment& experiment) const;
  Status compile_side_by_side(const Experiment& experiment, const std::string& log);
  Result<Rebuild> run_tool(const std::string& log);
  Status run_tool_or_fail();
  Status check_skipped_steps(const Experiment& experiment, const Rebuild& rebuild) const;
  Status build_failure(const Rebuild& rebuild) const;
  std::string journal_state_file() const { return m_paths.directory + "/journal-state"; }
  std::string next_log() const;

  BuildTool m_tool;
  TrialPaths m_paths;
  std::string m_logs;
  Claim m_claim;
  BuildGraph m_graph;
  Backup m_backup;
  BuildFiles m_files;
  TrialSettings::Mode m_mode = TrialSettings::Mode::swap;
  std::optional<std::string> m_installed; // the rules that stand in the build, if it is whole
  HeldSignals m_signals;
};

} // namespace flagman
