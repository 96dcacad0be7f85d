// What a search asks of Slurm.
//
// An exit status says little: srun fails like a test when its allocation has ended, srun 22.05
// returns 0 when its node is lost, and so may `sbatch --wait` when its job is cancelled. So a run
// is also judged by Slurm's messages and by the state of its jobs. A test may hide those messages,
// and therefore finds scripts named srun and sbatch on its PATH, which keep a copy.
#pragma once

#include "inspecting/diagnose/scanner.hpp"
#include "inspecting/workbench/build_tool.hpp"

namespace flagman {

struct JobId {
  std::string number;
  std::string cluster; // empty for this one

  auto operator<=>(const JobId&) const = default;
};

using JobIds = std::set<JobId>;

enum class JobStage : uint8_t {
  unanswered, // Slurm could not be asked
  unlisted,   // it has forgotten the job, as it does some minutes after the end
  ran_its_course,
  was_ended, // by Slurm or by a user
  completing,
  active, // it waits or runs
};

struct JobState {
  JobStage stage = JobStage::unanswered;
  std::string name; // Slurm's, such as NODE_FAIL
};

using JobStates = std::map<JobId, JobState>;

// A line that shows a failure of the scheduler's.
struct Mishap {
  std::string line;
  bool is_sure = false; // or else a program that aborts may have led to it
};

// Into `directory`, for the commands that are on PATH. They append what sbatch has printed to the
// file `submitted` there, and Slurm's errors to `errors` unless they go to `log` anyway.
Status write_slurm_shims(const std::string& directory, const std::string& log);

// `output` is sbatch's.
JobIds jobs_submitted_in(std::string_view output);
// The jobs whose steps srun says were cancelled.
JobIds jobs_with_cancelled_steps(std::string_view messages);
std::optional<Mishap> mishap_in(std::string_view messages, const Catalogue& catalogue);

// `listing` has a job's id and its state on each line, and an array has a line for each part.
JobState state_in(std::string_view listing, const JobId& job);
// One request for each cluster.
Result<JobStates> ask_for_states(const JobIds& jobs, const HeldSignals& signals);
void cancel_jobs(const JobIds& jobs, const HeldSignals& signals);

} // namespace flagman
