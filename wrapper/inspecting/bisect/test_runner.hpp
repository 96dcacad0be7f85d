// Runs the user's test on a workbench, and remembers its verdicts.
#pragma once

#include "inspecting/bisect/logbook.hpp"
#include "inspecting/bisect/search.hpp"
#include "inspecting/bisect/workbench.hpp"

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

class TestRunner {
public:
  // Resumes if an interrupted search had the same request, the same `subject` and the same build.
  static Result<TestRunner> start(Workbench& bench, const TestRequest& request,
                                  std::string_view subject);

  // Builds the experiment if need be, runs the test, and says so on standard error. `title` says
  // what is being tried.
  Result<Verdict> run(const Experiment& experiment, std::string_view title, size_t runs_to_come);

  Logbook& logbook() { return m_logbook; }
  // The digest of an output's code in the build as it stands; empty for an output that is missing.
  std::string_view untreated_code(const std::string& output) const;
  size_t runs() const { return m_runs; }
  int last_exit_status() const { return m_last_exit_status; }

private:
  TestRunner(Workbench& bench, TestRequest request, Logbook logbook, Variables codes)
      : m_bench(&bench), m_request(std::move(request)), m_logbook(std::move(logbook)),
        m_codes(std::move(codes)) {}

  Workbench* m_bench;
  TestRequest m_request;
  Logbook m_logbook;
  Variables m_codes; // by output
  size_t m_runs = 0;
  int m_last_exit_status = 0;
};

} // namespace flagman
