// Runs the user's test on the trials of a workbench, and keeps each verdict in a logbook.
#pragma once

#include "inspecting/bisect/logbook.hpp"
#include "inspecting/bisect/round.hpp"
#include "inspecting/bisect/search.hpp"
#include "inspecting/workbench/program_copy.hpp"

namespace flagman {

struct WantedRun {
  std::string key; // under which its verdict is kept
  Experiment experiment;
  std::string identity; // equal for experiments whose code is the same; empty for the build's own
  std::string title;    // what is being tried
  bool is_in_place = false; // even if trials have copies of the program
};

class TestRunner {
public:
  TestRunner(Workbench& bench, const TestRequest& request)
      : m_bench(bench), m_request(request), m_rounds(bench, request) {}

  // Resumes if an interrupted search had the same request, the same `subject` and the same build.
  Status start(std::string_view subject);
  Logbook& logbook() { return m_logbook; }

  // Call when a trial has just been built, so that it need not be built again for its run.
  Status copy_program(const std::string& identity);
  // Builds what it has to, makes those runs that lack a verdict at one time, and says so on
  // standard error.
  Status run_round(std::vector<WantedRun> wanted, size_t runs_to_come);
  std::optional<Verdict> recall(const std::string& key) const;

  // Whether that run can have had its trial's code, because some program or library held it.
  bool has_reached_a_program(const std::string& key) const;
  // The programs and libraries that should have held a trial's code, but were not linked again.
  const std::set<std::string>& unlinked() const { return m_unlinked; }
  // Whether a test may run code of the build of which a trial has no copy.
  bool may_miss_code() const { return m_copier && !m_copier->is_whole_build(); }

  // The digest of an output's code in the build as it stands; empty for an output that is missing.
  std::string_view untreated_code(const std::string& output) const {
    return value_in(m_codes, output).value_or("");
  }
  // These count those before an interruption too.
  size_t runs() const { return m_runs; }
  size_t rounds() const { return m_round; }
  int last_exit_status() const { return m_last_exit_status; }

private:
  std::string mirror_for(const std::string& identity) const;
  Result<std::string> program_for(const WantedRun& run);
  Status check_links();

  Workbench& m_bench;
  const TestRequest& m_request;
  RoundRunner m_rounds;
  Logbook m_logbook;
  std::optional<ProgramCopier> m_copier;
  std::set<std::string> m_unlinked;
  Variables m_codes; // by output
  size_t m_runs = 0;
  size_t m_round = 0;
  size_t m_last_number = 0;
  int m_last_exit_status = 0;
};

} // namespace flagman
