// Runs the user's test on a workbench, and keeps a logbook of what a search has learnt, so that it
// can resume without repeating a run.
//
// The logbook's first line is a digest of all that the answers depend on. Each further line is a
// key and its answer, as words without spaces. A line is appended in one write, and one that lacks
// its newline was cut short and does not count.
#pragma once

#include "inspecting/bisect/search.hpp"
#include "inspecting/bisect/workbench.hpp"

namespace flagman {

// Equal for two objects or programs with the same code and data. Debug information is left out,
// since it names the compiler's options and so differs whenever they do.
Result<std::string> code_digest(const std::string& path);

class TestRunner {
public:
  TestRunner(Workbench& bench, const TestRequest& request) : m_bench(bench), m_request(request) {}

  // Resumes if an interrupted search had the same request, the same `subject` and the same build.
  Status start(std::string_view subject);

  // Builds the experiment if need be, runs the test, and says so on standard error. `title` says
  // what is being tried.
  Result<Verdict> run(const Experiment& experiment, std::string_view title, size_t runs_to_come);
  // The logbook's answer for `key`, or else that of `find_out`, which is then entered.
  Result<Words> remembered(const std::string& key, llvm::function_ref<Result<Words>()> find_out);

  // The digest of an output's code in the build as it stands; empty for an output that is missing.
  std::string_view untreated_code(const std::string& output) const {
    return value_in(m_codes, output).value_or("");
  }
  size_t runs() const { return m_runs; }
  int last_exit_status() const { return m_last_exit_status; }

private:
  Workbench& m_bench;
  const TestRequest& m_request;
  std::map<std::string, Words> m_logbook;
  Variables m_codes; // by output
  size_t m_runs = 0;
  int m_last_exit_status = 0;
};

} // namespace flagman
