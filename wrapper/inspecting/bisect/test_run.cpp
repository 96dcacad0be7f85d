#include "inspecting/bisect/test_run.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

using Kind = RunEnding::Kind;

constexpr int k_timeout_status = 124; // of timeout(1)
// A job whose node does not answer may stay COMPLETING until someone mends the node.
constexpr double k_completing_seconds = 300;

RunEnding lost(std::string reason, Kind kind = Kind::lost) {
  return {.kind = kind, .reason = std::move(reason)};
}

std::string last_line_of(const std::string& path) {
  const Words lines = split(read_file_or_empty(path), "\r\n");
  return lines.empty() ? "" : ": " + lines.back();
}

} // namespace

TestRun::TestRun(const TestRequest& request, std::string directory, std::string log,
                 std::optional<JobId> allocation)
    : m_request(request), m_directory(std::move(directory)), m_log(std::move(log)),
      m_allocation(std::move(allocation)) {}

// It ends with 0 once it has noted the test's status, so any other ending is the scheduler's doing.
std::string TestRun::job_script(const std::string& test) const {
  const std::string limit =
      m_request.time_limit > 0 ? formatted("timeout -k 10 {} ", m_request.time_limit) : "";
  return formatted(R"(#!/bin/sh
#SBATCH --job-name=flagman
#SBATCH --output=/dev/null
note={}
echo started >"$note" || exit
cd {} || exit
PATH={}:$PATH
{}/bin/sh -c {} </dev/null >>{} 2>&1
echo $? >"$note"
)",
                   shell_quote(m_directory + "/status"),
                   shell_quote(optional_of(working_directory()).value_or(".")),
                   shell_quote(m_directory + "/in-job"), limit, shell_quote(test),
                   shell_quote(m_log));
}

Result<Process> TestRun::prepare(const std::string& test, const BuildTool& tool) const {
  TRY_STATUS(create_directories(m_directory));
  TRY_STATUS(write_slurm_shims(m_directory, m_log));
  Process process = tool.shell_for(test, m_log);
  process.time_limit = m_request.time_limit;
  if (!m_request.submit.empty()) {
    const std::string script = m_directory + "/job.sh";
    TRY_STATUS(write_script(script, job_script(test)));
    TRY_STATUS(write_slurm_shims(m_directory + "/in-job", m_log));
    // NFS remembers for a minute that a file is missing, but shows a change to the next reader.
    TRY_STATUS(write_file(m_directory + "/status", ""));
    process = tool.shell_for(formatted("{} {}", trim(m_request.submit), shell_quote(script)),
                             m_directory + "/submit.log");
  }
  process.environment["PATH"] = tool.path_with(m_directory);
  // Otherwise srun answers one Ctrl-C with a report, and its job goes on.
  process.environment["SLURM_DISABLE_STATUS"] = "1";
  return process;
}

JobIds TestRun::jobs_of(const std::string& directory) {
  JobIds jobs = jobs_submitted_in(read_file_or_empty(directory + "/submitted"));
  // For an sbatch that was named by its path.
  for (const std::string& line : split(read_file_or_empty(directory + "/submit.log"), "\n")) {
    if (jobs.empty()) {
      jobs = jobs_submitted_in(line);
    }
  }
  return jobs;
}

std::string TestRun::messages() const {
  Words texts;
  for (const std::string_view name : {"errors", "in-job/errors", "submit.log"}) {
    texts.push_back(read_file_or_empty(formatted("{}/{}", m_directory, name)));
  }
  texts.push_back(read_file_or_empty(m_log));
  return join(texts, "\n");
}

void TestRun::take_outcome(const Outcome& outcome) {
  m_outcome = outcome;
  m_submitted = jobs_of(m_directory);
  m_watched = m_submitted;
  m_watched.merge(jobs_with_cancelled_steps(messages()));
  if (m_allocation && m_submitted.empty()) {
    m_watched.insert(*m_allocation);
  }
}

RunEnding TestRun::ending_of_job(bool is_known_to_slurm) const {
  const std::string note(trim(read_file_or_empty(m_directory + "/status")));
  const std::string said = last_line_of(m_directory + "/submit.log");
  RunEnding ending;
  if (llvm::to_integer(note, ending.exit_status, 10)) {
    ending.timed_out =
        m_request.time_limit > 0 &&
        (ending.exit_status == k_timeout_status || ending.exit_status == k_signal_status + SIGKILL);
    return ending;
  }
  if (!note.empty()) {
    return lost("the job ended before its test did");
  }
  if (is_known_to_slurm) {
    return lost(formatted("the job ended without starting its test; can its node write to {}?",
                          m_directory));
  }
  if (m_outcome && m_outcome->succeeded()) {
    return lost(formatted("`{}` neither waited for its job nor named one of Slurm's{}",
                          m_request.submit, said),
                Kind::hopeless);
  }
  return lost(formatted("`{}` failed{}", m_request.submit, said));
}

std::optional<RunEnding> TestRun::ending(const JobStates& states, const Catalogue& catalogue) {
  const Outcome outcome = m_outcome.value_or(Outcome{});
  const bool is_job = !m_request.submit.empty();
  RunEnding ending = {.exit_status = outcome.exit_status, .timed_out = outcome.timed_out};
  if (is_job) {
    ending = ending_of_job(!m_submitted.empty());
  }
  if (ending.timed_out && !is_job) {
    return ending; // flagman's own signal explains whatever Slurm says
  }
  for (const JobId& job : m_watched) {
    const auto& [stage, name] = states.at(job);
    const bool is_awaited = is_job && m_submitted.contains(job);
    const bool has_ended = stage != JobStage::active && stage != JobStage::unanswered;
    if (job == m_allocation && has_ended) {
      return lost(formatted("the allocation, job {}, has ended", job.number), Kind::hopeless);
    }
    if (stage == JobStage::completing && m_deadline == 0) {
      m_deadline = now() + k_completing_seconds;
    }
    if (stage == JobStage::was_ended || (stage == JobStage::completing && now() > m_deadline)) {
      return lost(formatted("job {} ended as {}", job.number, name));
    }
    if (stage == JobStage::completing || (is_awaited && stage == JobStage::active) ||
        (is_awaited && stage == JobStage::unanswered && ending.kind != Kind::verdict)) {
      return std::nullopt;
    }
    if (stage == JobStage::active && m_submitted.contains(job) &&
        trim(m_request.test).starts_with("sbatch") && !contains_any(m_request.test, ";&|\n")) {
      return lost("the test has ended before its job; give sbatch --wait", Kind::hopeless);
    }
  }
  const std::optional<Mishap> mishap = mishap_in(messages(), catalogue);
  if (mishap && !ending.timed_out && (mishap->is_sure || ending.kind == Kind::verdict)) {
    ending.kind = mishap->is_sure ? Kind::lost : Kind::doubtful;
    ending.reason = mishap->line;
  }
  return ending;
}

} // namespace flagman
