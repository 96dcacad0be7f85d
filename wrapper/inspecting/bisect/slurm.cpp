#include "inspecting/bisect/slurm.hpp"

#include "support/console.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

// A pipeline hides its first command's status, which therefore comes back on descriptor 9.
constexpr std::string_view k_srun_shim = R"([ /dev/stderr -ef "$log" ] && exec srun "$@"
{ status=$({ { srun "$@" 2>&1 >&8 8>&- 9>&-; echo $? >&9; } | tee -a "$errors" >&2; } 9>&1); } 8>&1
exit "${status:-1}"
)";

// Ctrl-C must not come between the submission and the line with the job's id. --quiet would drop
// that line, so it is taken out of the words before the job's script.
constexpr std::string_view k_sbatch_shim = R"(trap '' INT HUP
script=
for word do
  shift
  [ -f "$word" ] && script=$word
  case $script/$word in /-Q | /--quiet) exec >/dev/null ;; *) set -- "$@" "$word" ;; esac
done
{ status=$({ { { sbatch "$@" 2>&1 >&7 7>&- 8>&- 9>&-; echo $? >&9; } | tee -a "$errors" >&2; } 7>&1 |
  tee -a "$submitted" >&8; } 9>&1); } 8>&1
exit "${status:-1}"
)";

// A user's defaults for these would hide a job, or change what is printed.
constexpr std::string_view k_filters =
    "SQUEUE_ACCOUNT SQUEUE_FORMAT2 SQUEUE_LICENSES SQUEUE_NAMES SQUEUE_PARTITION SQUEUE_QOS "
    "SQUEUE_USERS SCANCEL_ACCOUNT SCANCEL_BATCH SCANCEL_INTERACTIVE SCANCEL_NAME SCANCEL_PARTITION "
    "SCANCEL_QOS SCANCEL_STATE SCANCEL_USER SCANCEL_WCKEY";

JobStage stage_of(std::string_view state) {
  // A program that a wrong option makes greedy has failed its test.
  if (listed("COMPLETED FAILED OUT_OF_MEMORY", state)) {
    return JobStage::ran_its_course;
  }
  if (listed("BOOT_FAIL CANCELLED DEADLINE NODE_FAIL PREEMPTED REVOKED TIMEOUT", state)) {
    return JobStage::was_ended;
  }
  return state == "COMPLETING" ? JobStage::completing : JobStage::active;
}

std::map<std::string, Words> numbers_by_cluster(const JobIds& jobs) {
  std::map<std::string, Words> numbers;
  for (const JobId& job : jobs) {
    numbers[job.cluster].push_back(job.number);
  }
  return numbers;
}

Result<Outcome> run_slurm(Words words, const std::string& cluster, const HeldSignals& signals) {
  if (!cluster.empty()) {
    words.insert(words.begin() + 1, "--clusters=" + cluster);
  }
  Process process = {.path = "/bin/sh",
                     .words = {"sh", "-c", R"(exec "$@")", "sh"},
                     .capture = Capture::everything};
  append(process.words, words);
  for (const std::string& name : split(k_filters, " ")) {
    process.environment[name] = std::nullopt;
  }
  return run(process, signals);
}

JobIds jobs_matching(const Regex& pattern, std::string_view text) {
  JobIds jobs;
  while (!text.empty()) {
    if (std::optional<Variables> found = pattern.captures_in(trim(take_line(text)))) {
      jobs.insert({(*found)["number"], (*found)["cluster"]});
    }
  }
  return jobs;
}

// Slurm kills a step's processes one by one. A script may outlive its program, and then fails in a
// way of its own, so how a task ends after that tells nothing of the cause.
std::string without_tasks_ended_by_slurm(std::string_view messages) {
  static const Regex cancelled("srun: Job step aborted|STEP .* CANCELLED AT",
                               Regex::LetterCase::matters);
  static const Regex task_ending("srun: error: .*: tasks? ", Regex::LetterCase::matters);
  std::string kept;
  for (bool was_cancelled = false; !messages.empty();) {
    const std::string_view line = take_line(messages);
    was_cancelled = was_cancelled || cancelled.occurs_in(line);
    if (!was_cancelled || !task_ending.occurs_in(line)) {
      kept.append(line).push_back('\n');
    }
  }
  return kept;
}

} // namespace

Status write_slurm_shims(const std::string& directory, const std::string& log) {
  const std::string files =
      formatted("log={}\nerrors={}\nsubmitted={}\n", shell_quote(log),
                shell_quote(directory + "/errors"), shell_quote(directory + "/submitted"));
  for (const auto& [name, lines] : {std::pair{"srun", k_srun_shim}, {"sbatch", k_sbatch_shim}}) {
    if (find_program(name, variable("PATH"))) {
      TRY_STATUS(write_shim(directory, name, files + std::string(lines)));
    }
  }
  return success();
}

JobIds jobs_submitted_in(std::string_view output) {
  static const Regex pattern(
      R"(^(Submitted batch job )?(?<number>\d+)(( on cluster |;)(?<cluster>\S+))?$)",
      Regex::LetterCase::matters);
  return jobs_matching(pattern, output);
}

JobIds jobs_with_cancelled_steps(std::string_view messages) {
  static const Regex pattern(R"(error: \*\*\* STEP (?<number>\d+)\S* ON \S+ CANCELLED)",
                             Regex::LetterCase::matters);
  return jobs_matching(pattern, messages);
}

std::optional<Mishap> mishap_in(std::string_view messages, const Catalogue& catalogue) {
  const std::string causes = without_tasks_ended_by_slurm(messages);
  const auto occurs = [&](const Regex& regex) { return regex.occurs_in(causes); };
  std::optional<Mishap> doubtful;
  for (std::string_view rest = messages; !rest.empty();) {
    const std::string_view line = trim(take_line(rest));
    for (const CatalogueEntry* entry : catalogue.occurring_in(line)) {
      if (!entry->owner->external || entry->is_mention ||
          llvm::any_of(entry->kind->own().unless_near, occurs)) {
        continue;
      }
      if (entry->owner->role != LineRole::follower) {
        return Mishap{std::string(line), true};
      }
      doubtful = Mishap{std::string(line), false};
    }
  }
  return doubtful;
}

JobState state_in(std::string_view listing, const JobId& job) {
  JobState state = {JobStage::unlisted};
  for (const std::string& line : split(listing, "\n")) {
    const Words words = split(line, " ");
    if (words.size() == 2 && llvm::StringRef(words[0]).take_while(llvm::isDigit) == job.number &&
        stage_of(words[1]) > state.stage) {
      state = {stage_of(words[1]), words[1]};
    }
  }
  return state;
}

Result<JobStates> ask_for_states(const JobIds& jobs, const HeldSignals& signals) {
  JobStates states;
  for (const auto& [cluster, numbers] : numbers_by_cluster(jobs)) {
    const Outcome outcome = TRY(run_slurm({"squeue", "--noheader", "--all", "--states=all",
                                           "--format=%i %T", "--jobs=" + join(numbers, ",")},
                                          cluster, signals));
    if (outcome.interrupted) {
      return interruption(outcome.signal);
    }
    const bool is_answer = outcome.succeeded() || contains(outcome.output, "Invalid job id");
    for (const std::string& number : numbers) {
      const JobId job = {number, cluster};
      states[job] = is_answer ? state_in(outcome.output, job) : JobState{};
    }
  }
  return states;
}

void cancel_jobs(const JobIds& jobs, const HeldSignals& signals) {
  for (const auto& [cluster, numbers] : numbers_by_cluster(jobs)) {
    Words words = {"scancel", "--quiet"};
    append(words, numbers);
    std::optional<Outcome> outcome = optional_of(run_slurm(words, cluster, signals));
    // Many a user presses Ctrl-C twice.
    if (outcome && outcome->interrupted) {
      outcome = optional_of(run_slurm(words, cluster, signals));
    }
    if (!outcome || !outcome->succeeded()) {
      report_warning(formatted("`scancel {}` failed, so those jobs may go on", join(numbers, " ")));
    }
  }
}

} // namespace flagman
