#include "support/process/cgroup.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

// Nothing for "max" and for -1, which both mean that there is no limit.
std::optional<uint64_t> number_in(std::string_view text) {
  uint64_t number = 0;
  return llvm::to_integer(trim(text), number, 10) ? std::optional(number) : std::nullopt;
}

// The number after `key` in a file of lines such as "anon 4096".
std::optional<uint64_t> field_of(std::string_view text, std::string_view key) {
  while (!text.empty()) {
    if (const Words words = split(take_line(text), " "); words.size() >= 2 && words[0] == key) {
      return number_in(words[1]);
    }
  }
  return std::nullopt;
}

struct Membership {
  std::string path;
  bool is_version_1 = false;
};

// The lines read "4:cpu,cpuacct:/path" in version 1 and "0::/path" in version 2.
Membership membership(std::string_view controller, std::string_view groups) {
  Membership found;
  while (!groups.empty()) {
    const auto [controllers, path] =
        llvm::StringRef(take_line(groups)).split(':').second.split(':');
    if (has(split(controllers.str(), ","), controller)) {
      return {path.str(), true};
    }
    if (controllers.empty()) {
      found.path = path.str();
    }
  }
  return found;
}

// Each version's names for one thing. A group has the files of only one.
constexpr std::string_view k_limit_files = "memory.max memory.high memory.limit_in_bytes";
constexpr std::string_view k_usage_files = "memory.current memory.usage_in_bytes";

std::optional<uint64_t> least_in(const std::string& directory, std::string_view files) {
  std::optional<uint64_t> least;
  for (const std::string& name : split(files, " ")) {
    if (const std::optional<uint64_t> number =
            number_in(read_file_or_empty(join_path(directory, name)))) {
      least = std::min(*number, least.value_or(*number));
    }
  }
  return least;
}

// Files in a tmpfs are on neither list, which is right: only swap could free them. The slab holds
// directory entries and inodes. Version 1 does not say how much of it can be reclaimed.
uint64_t droppable_cache(const std::string& directory) {
  const std::string statistics = read_file_or_empty(join_path(directory, "memory.stat"));
  uint64_t bytes = 0;
  for (const std::string list : {"active_file", "inactive_file", "slab_reclaimable"}) {
    bytes += field_of(statistics, "total_" + list).value_or(field_of(statistics, list).value_or(0));
  }
  return bytes;
}

} // namespace

Words cgroup_directories(std::string_view controller, std::string_view groups,
                         std::string_view mounts) {
  const Membership group = membership(controller, groups);
  while (!group.path.empty() && !mounts.empty()) {
    // "ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS... - TYPE SOURCE OPTIONS"
    const auto [head, tail] = llvm::StringRef(take_line(mounts)).split(" - ");
    const Words place = split(head.str(), " ");
    const Words kind = split(tail.str(), " ");
    if (place.size() < 5 || kind.size() < 3) {
      continue;
    }
    const bool is_its_hierarchy = group.is_version_1
                                      ? kind[0] == "cgroup" && has(split(kind[2], ","), controller)
                                      : kind[0] == "cgroup2";
    // A container has only its own part of the hierarchy mounted.
    const std::string root = place[3] == "/" ? "" : place[3];
    if (is_its_hierarchy && (group.path + "/").starts_with(root + "/")) {
      Words directories = {place[4]};
      for (const std::string& name : split(group.path.substr(root.size()), "/")) {
        directories.insert(directories.begin(), join_path(directories.front(), name));
      }
      return directories;
    }
  }
  return {};
}

Words cgroup_directories(std::string_view controller) {
  return cgroup_directories(controller, read_file_or_empty("/proc/self/cgroup"),
                            read_file_or_empty("/proc/self/mountinfo"));
}

uint64_t memory_headroom(const Words& directories) {
  const std::optional<uint64_t> kibibytes =
      field_of(read_file_or_empty("/proc/meminfo"), "MemAvailable:");
  uint64_t headroom = kibibytes ? *kibibytes * 1024 : UINT64_MAX / 2;
  for (const std::string& directory : directories) {
    if (const std::optional<uint64_t> limit = least_in(directory, k_limit_files)) {
      const uint64_t usage = least_in(directory, k_usage_files).value_or(0);
      const uint64_t held = usage - std::min(usage, droppable_cache(directory));
      headroom = std::min(headroom, *limit - std::min(*limit, held));
    }
  }
  return headroom;
}

uint64_t memory_kills() {
  return field_of(read_file_or_empty("/proc/vmstat"), "oom_kill").value_or(0);
}

double CpuQuota::used_seconds() const {
  if (const auto microseconds =
          field_of(read_file_or_empty(join_path(directory, "cpu.stat")), "usage_usec")) {
    return static_cast<double>(*microseconds) / 1e6;
  }
  return static_cast<double>(least_in(directory, "cpuacct.usage").value_or(0)) / 1e9;
}

std::optional<CpuQuota> cpu_quota(const Words& directories) {
  std::optional<CpuQuota> least;
  for (const std::string& directory : directories) {
    std::string text;
    for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      text += read_file_or_empty(join_path(directory, name));
    }
    const Words words = split(text, " \n"); // the quota and its period, in either version
    const uint64_t quota = words.size() == 2 ? number_in(words[0]).value_or(0) : 0;
    const uint64_t period = words.size() == 2 ? number_in(words[1]).value_or(0) : 0;
    if (quota == 0 || period == 0) {
      continue;
    }
    const double cores = static_cast<double>(quota) / static_cast<double>(period);
    if (!least || cores < least->cores) {
      least = CpuQuota{cores, directory};
    }
  }
  return least;
}

} // namespace flagman
