// One attempt to run the test, here or as a job, and what came of it.
//
// It has a directory of its own, for the stand-ins of slurm.hpp and, under --submit, for:
//
//   job.sh       the job's script
//   status       empty, then "started", then the status that the test itself ended with
//   submit.log   what the submitting command printed
#pragma once

#include "inspecting/bisect/slurm.hpp"
#include "inspecting/bisect/test_request.hpp"

namespace flagman {

struct RunEnding {
  enum class Kind : uint8_t {
    verdict,  // the status is the test's own
    doubtful, // it may be, or else someone has cancelled a step
    lost,     // the scheduler has refused, cancelled or lost the run
    hopeless, // and another attempt would fare no better
  };

  Kind kind = Kind::verdict;
  int exit_status = 0;
  bool timed_out = false;
  std::string reason; // for all but a verdict
};

class TestRun {
public:
  // `allocation` is the job in which the search itself runs, if any.
  TestRun(const TestRequest& request, std::string directory, std::string log,
          std::optional<JobId> allocation);

  // Writes its files, and returns the process that runs or submits `test`.
  Result<Process> prepare(const std::string& test, const BuildTool& tool) const;
  void take_outcome(const Outcome& outcome);
  // From then on, only Slurm can say how the run stands.
  bool has_returned() const { return m_outcome.has_value(); }

  const JobIds& jobs_to_ask_about() const { return m_watched; }
  // Nothing while it goes on.
  std::optional<RunEnding> ending(const JobStates& states, const Catalogue& catalogue);

  // The jobs that the run in `directory` has submitted, even if it belongs to an earlier search.
  static JobIds jobs_of(const std::string& directory);
  const std::string& directory() const { return m_directory; }

private:
  std::string job_script(const std::string& test) const;
  std::string messages() const;
  RunEnding ending_of_job(bool is_known_to_slurm) const;

  const TestRequest& m_request;
  std::string m_directory;
  std::string m_log;
  std::optional<JobId> m_allocation;
  std::optional<Outcome> m_outcome;
  JobIds m_submitted;
  JobIds m_watched;
  double m_deadline = 0; // for a job that is completing
};

} // namespace flagman
