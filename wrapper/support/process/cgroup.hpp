// The limits that control groups put on this process. Login nodes and batch jobs have them.
#pragma once

#include "support/text.hpp"

namespace flagman {

// The directories of this process's group for a controller such as "memory", and of each group
// above it, since a limit often sits further up. The texts are those of /proc/self/cgroup and
// /proc/self/mountinfo. Both versions of control groups are understood.
Words cgroup_directories(std::string_view controller, std::string_view groups,
                         std::string_view mounts);
Words cgroup_directories(std::string_view controller);

// The bytes that can still be taken before the host, or one of these groups, runs out. The caches
// that the kernel can drop count as free.
uint64_t memory_headroom(const Words& directories);

// How many processes the kernel has killed for lack of memory since it started.
uint64_t memory_kills();

struct CpuQuota {
  double cores = 0;
  std::string directory;

  // The CPU time that the group has had so far.
  double used_seconds() const;
};

// The least quota among these groups; nothing if none has one.
std::optional<CpuQuota> cpu_quota(const Words& directories);

} // namespace flagman
