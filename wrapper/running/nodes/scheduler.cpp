#include "running/nodes/scheduler.hpp"

#include "support/paths.hpp"
#include "support/process/process_tree.hpp"
#include "support/process/slurm_job.hpp"
#include "support/workplace.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cmath>

namespace flagman {
namespace {

// OLCF advises against more sruns at a time.
constexpr size_t k_most_steps = 100;
// Each that has no step yet asks the controller once a second, and again when a step ends.
constexpr size_t k_most_requests = 8;
// Of MaxStepCount, for the job's own programs. The steps under way come out of these.
constexpr uint64_t k_steps_to_leave = 1000;
// A controller in good order starts the next step sooner than this after one has ended.
constexpr double k_seconds_between_steps = 5;
constexpr size_t k_most_ancestors = 40;
// For flagman itself, and for Slurm's coarser count.
constexpr uint64_t k_spare_memory = 64 * k_mebibyte;

// One task on one core. Without --gres=none, each step would wait for all of a node's GPUs, and
// without --disable-status, one Ctrl-C would leave it running. With --immediate=1, srun asks only
// once. A signal during a second request leaves a step that Slurm 22.05's scancel cannot remove.
constexpr std::string_view k_srun_options =
    "-N1 -n1 -c1 --gres=none --mpi=none --quiet --input=none --export=ALL --disable-status "
    "--immediate=1";
// srun reads these as options. They describe the job's program, or the step that runs the build.
constexpr std::string_view k_variables_for_other_steps =
    "SLURM_LABELIO SLURM_UNBUFFEREDIO SLURM_STD*MODE SRUN_OUTPUT SRUN_ERROR SRUN_INPUT "
    "SLURM_OVERLAP SLURM_EXCLUSIVE SLURM_WHOLE SLURM_DISTRIBUTION SLURM_HOSTFILE SLURM_CPU_BIND* "
    "SLURM_MEM_BIND* SLURM_MEM_PER_* SLURM_NTASKS_PER_* SLURM_CPUS_PER_* SRUN_CPUS_PER_TASK "
    "SLURM_TRES_* SLURM_GPUS* SLURM_GPU_* SLURM_GRES*";

// srun's words for what may pass if it asks again.
constexpr auto k_passing_failures = std::to_array<std::string_view>({
    "Requested nodes are busy",
    "Immediate execution impossible",
    "Required ports are in use",
    "Switch resources currently not available",
    "PrologSlurmctld is still running",
});

// srun's words for what will hold for every later step.
constexpr auto k_final_failures = std::to_array<std::string_view>({
    "Step limit reached",
    "has expired",
    "Invalid job id",
    "already completing or completed",
    "Requested node configuration is not available",
    "execve()",
});

bool is_srun(const Words& scheduler) {
  return file_name(scheduler.front()) == "srun";
}

uint64_t number_in(std::string_view text) {
  uint64_t number = 0;
  llvm::to_integer(trim(text), number, 10);
  return number;
}

// The number alone may come again, on another cluster. So the job's first process here is added.
std::string name_of_job() {
  const std::string setting = "SLURM_JOB_ID=" + variable("SLURM_JOB_ID");
  std::string first;
  for (const Ancestor& ancestor : ancestors(k_most_ancestors)) {
    first = formatted("{} {}", ancestor.id, ancestor.started);
    if (!has(ancestor.environment(), setting)) {
      break;
    }
  }
  return formatted("{} {} {} ", setting, host_name(), first);
}

// Of the program that comes with the scheduler's own.
Process command_beside(const Words& scheduler, Words words) {
  std::string path = join_path(parent_path(scheduler.front()), words.front());
  return {.path = std::move(path), .words = std::move(words)};
}

std::optional<std::string> ask_for_step_limit(const Words& scheduler) {
  const std::string settings =
      ask(command_beside(scheduler, {"scontrol", "show", "config"})).value_or("");
  const llvm::StringRef rest = llvm::StringRef(settings).split("\nMaxStepCount").second;
  return std::string(first_line(rest.split('=').second));
}

// A step that outgrows its memory is killed. While the need is a guess, it gets its core's share.
uint64_t mebibytes_for(const MemoryNeed& need) {
  const uint64_t whole = memory_of_slurm_job().value_or(0);
  const uint64_t share = whole / cores_of_slurm_job().value_or(1);
  const uint64_t bytes =
      need.is_estimate ? std::max(need.bytes, share) : need.bytes + k_spare_memory;
  return (need.is_estimate && whole > 0 ? std::min(bytes, whole) : bytes) / k_mebibyte;
}

} // namespace

Words take_scheduler(Words& chain) {
  const auto start = std::ranges::find_if(
      chain, [](const std::string& word) { return listed("srun flux", file_name(word)); });
  if (start == chain.end()) {
    return {};
  }
  Words scheduler = {*start};
  auto end = start + 1;
  if (!is_srun(scheduler) && end != chain.end() && *end == "run") {
    ++end;
  }
  for (; end != chain.end() && end->starts_with('-'); ++end) {
    scheduler.push_back(*end);
  }
  if (!std::all_of(end, chain.end(), is_cache_or_distributor)) {
    return {};
  }
  chain.erase(start, end);
  return scheduler;
}

Status check_allocation(const Words& scheduler) {
  if (variable(is_srun(scheduler) ? "SLURM_JOB_ID" : "FLUX_URI").empty()) {
    return fail("the build is not inside an allocation");
  }
  if (!find_program(scheduler.front(), variable("PATH"))) {
    return fail("{} is not on PATH", scheduler.front());
  }
  return success();
}

size_t most_steps(const Words& scheduler) {
  return count_in_variable("FLAGMAN_STEPS").value_or(is_srun(scheduler) ? k_most_steps : SIZE_MAX);
}

size_t most_requests(const Words& scheduler) {
  return is_srun(scheduler) ? k_most_requests : SIZE_MAX;
}

std::string local_note(const Words& scheduler, Status reason) {
  return formatted("{}: it stays on this host, because {}", file_name(scheduler.front()),
                   take_failure(std::move(reason)).message);
}

Allocation::Allocation(Words scheduler, const std::string& run)
    : m_scheduler(std::move(scheduler)), m_job(name_of_job()), m_key(m_job + run),
      m_known(kept_path(Kept::allocations), size_t{256} * 1024) {}

Status Allocation::check_is_open() {
  if (const std::optional<std::string> failure = m_known.find(question("failure"))) {
    return fail("{}", *failure);
  }
  if (unfit_nodes().size() >= count_in_variable("SLURM_JOB_NUM_NODES").value_or(SIZE_MAX)) {
    return fail("no node is fit to compile for this host");
  }
  const std::optional<std::string> step = m_known.find(m_job + "step");
  const uint64_t limit =
      step ? number_in(
                 m_known.answer(m_job + "limit", [&] { return ask_for_step_limit(m_scheduler); }))
           : 0;
  if (step && limit > 0 && number_in(*step) + std::min(limit / 2, k_steps_to_leave) >= limit) {
    return fail("the job is near its MaxStepCount of {}, and keeps the rest for its programs",
                limit);
  }
  return success();
}

Words Allocation::unfit_nodes() {
  Words nodes = m_known.newest(question("unfit"), SIZE_MAX);
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

Process Allocation::step_for(const MemoryNeed& need, const std::string& name,
                             const Words& program) {
  Process step = {.path = m_scheduler.front(), .words = {m_scheduler.front()}};
  if (is_srun(m_scheduler)) {
    append(step.words, split(k_srun_options, " "));
    step.words.push_back(formatted("--mem={}M", mebibytes_for(need)));
    if (const Words unfit = unfit_nodes(); !unfit.empty()) {
      step.words.push_back("--exclude=" + join(unfit, ","));
    }
    for (const auto& [variable_name, value] : own_variables()) {
      if (any_glob_matches(k_variables_for_other_steps, variable_name)) {
        step.environment[variable_name] = std::nullopt;
      }
    }
  } else {
    append(step.words, Words{"run", "-n1", "--job-name=flagman-" + name}); // Flux books no memory
  }
  append(step.words, std::span(m_scheduler).subspan(1));
  append(step.words, program);
  return step;
}

void Allocation::note_step(std::string_view number) {
  if (is_srun(m_scheduler) && !number.empty()) {
    m_known.store(m_job + "step", number);
    m_known.store(question("reported"), std::to_string(std::lround(now())));
  }
}

void Allocation::avoid(std::string_view node) {
  if (is_srun(m_scheduler)) {
    m_known.store(question("unfit"), node);
  }
}

bool found_no_room(std::string_view messages) {
  return std::ranges::any_of(k_passing_failures,
                             [&](auto sign) { return contains(messages, sign); });
}

void Allocation::close_if_stalled() {
  const std::string reported = m_known.find(question("reported")).value_or("0");
  if (now() < static_cast<double>(number_in(reported)) + k_seconds_between_steps) {
    return;
  }
  // The launches that wait share one answer for a while.
  const auto list_steps = [&] {
    return ask(command_beside(m_scheduler, {"squeue", "--noheader", "--steps", "--format=%j",
                                            "--jobs=" + variable("SLURM_JOB_ID")}));
  };
  const std::string topic = formatted("steps {} {}", reported, std::lround(now() / 10));
  if (!has(split(m_known.answer(question(topic), list_steps), "\n"), file_name(own_executable()))) {
    m_known.store(question("failure"),
                  "Slurm starts no step, though none of the build's is running");
  }
}

void Allocation::note_failure(std::string_view messages) {
  for (const std::string& line : split(messages, "\n")) {
    if (std::ranges::any_of(k_final_failures, [&](auto sign) { return contains(line, sign); })) {
      m_known.store(question("failure"), "an earlier step failed with: " + line);
    }
  }
}

// `flux run` only lets go of its job on a signal, where srun ends its step.
void cancel_step(const Words& scheduler, const std::string& name) {
  if (!is_srun(scheduler)) {
    ask(command_beside(scheduler, {"flux", "pkill", formatted("name:^flagman-{}$", name)}));
  }
}

} // namespace flagman
