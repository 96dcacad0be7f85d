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

  Workbench& m_bench;
  const TestRequest& m_request;
  RoundRunner m_rounds;
  Logbook m_logbook;
  std::optional<ProgramCopier> m_copier;
  Variables m_codes; // by output
  size_t m_runs = 0;
  size_t m_round = 0;
  size_t m_last_number = 0;
  int m_last_exit_status = 0;
};

} // namespace flagman
