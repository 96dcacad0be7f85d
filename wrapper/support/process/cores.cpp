#include "support/process/cores.hpp"

#include "support/files.hpp"
#include "support/process/cgroup.hpp"
#include "support/process/slurm_job.hpp"
#include "support/system.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cmath>

#include <poll.h>
#include <sched.h>
#include <unistd.h>

namespace flagman {
namespace {

constexpr int k_watch_milliseconds = 50;

std::optional<size_t> cores_by_variable() {
  return count_in_variable("FLAGMAN_CORES");
}

size_t cores_of_host() {
  return cores_by_variable().value_or(static_cast<size_t>(sysconf(_SC_NPROCESSORS_ONLN)));
}

cpu_set_t allowed_cores() {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  return allowed;
}

// The fourth word of /proc/loadavg reads "RUNNABLE/ALL", and counts this process too.
size_t other_runnable_tasks() {
  const Words words = split(read_file_or_empty("/proc/loadavg"), " /");
  size_t runnable = 0;
  if (words.size() < 4 || !llvm::to_integer(words[3], runnable, 10)) {
    return SIZE_MAX;
  }
  return std::max<size_t>(runnable, 1) - 1;
}

// The lines of /proc/stat read "cpu7 USER NICE SYSTEM IDLE IOWAIT ...", in clock ticks.
double idle_seconds_of(const cpu_set_t& cores) {
  uint64_t ticks = 0;
  for (const std::string& line : split(read_file_or_empty("/proc/stat"), "\n")) {
    const Words words = line.starts_with("cpu") ? split(line, " ") : Words{};
    size_t core = 0;
    uint64_t idle = 0;
    if (words.size() > 4 && llvm::to_integer(words[0].substr(3), core, 10) &&
        CPU_ISSET(core, &cores) && llvm::to_integer(words[4], idle, 10)) {
      ticks += idle;
    }
  }
  return static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

size_t watch_usable_cores() {
  const cpu_set_t allowed = allowed_cores();
  const std::optional<CpuQuota> quota = cpu_quota(cgroup_directories("cpu"));
  const double start = now();
  const double idle_before = idle_seconds_of(allowed);
  const double used_before = quota ? quota->used_seconds() : 0;
  poll(nullptr, 0, k_watch_milliseconds);
  const double seconds = now() - start;
  double idle = (idle_seconds_of(allowed) - idle_before) / seconds;
  if (quota) {
    idle = std::min(idle, quota->cores - ((quota->used_seconds() - used_before) / seconds));
  }
  return static_cast<size_t>(std::lround(std::max(idle, 0.0)));
}

// The host's cores that no other process runs on or waits for at this instant.
size_t idle_cores_of_host() {
  const size_t cores = cores_of_host();
  size_t others = other_runnable_tasks();
  // The build tool that has just started flagman, or a kernel thread, is runnable for a moment.
  for (int look = 0; look < 3 && others > 0 && others + 1 >= cores; ++look) {
    poll(nullptr, 0, 1);
    others = std::min(others, other_runnable_tasks());
  }
  return cores - std::min(cores, others);
}

} // namespace

size_t usable_cores() {
  if (const std::optional<size_t> cores = cores_by_variable()) {
    return *cores;
  }
  const cpu_set_t allowed = allowed_cores();
  auto cores = static_cast<size_t>(CPU_COUNT(&allowed));
  if (const std::optional<CpuQuota> quota = cpu_quota(cgroup_directories("cpu"))) {
    cores = std::min(cores, static_cast<size_t>(quota->cores));
  }
  return std::max<size_t>(std::min(cores, cores_of_slurm_job().value_or(cores)), 1);
}

size_t idle_usable_cores() {
  const size_t usable = usable_cores();
  const size_t idle = idle_cores_of_host();
  const size_t busy = cores_of_host() - idle;
  if (usable >= cores_of_host() || busy == 0 || std::min(idle, usable) <= 1) {
    return std::min(idle, usable);
  }
  return std::min({idle, usable, watch_usable_cores()});
}

} // namespace flagman
