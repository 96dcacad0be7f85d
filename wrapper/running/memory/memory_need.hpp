// How much memory and time a compile or a link will take, going by what it and its like took
// before.
//
// The figures come from the build's records, and from a small cache of the runs that asked. That
// also serves a build that is not recorded, and keeps a figure when a cache's hit replaces the
// record.
#pragma once

#include "planning/plan/plan.hpp"
#include "state/record.hpp"
#include "support/process/process.hpp"

namespace flagman {

struct MemoryNeed {
  uint64_t bytes = 0;
  bool is_estimate = false;
  std::optional<double> seconds; // that the same command last took
};

// The figures for one output, and for others with its step and language, the newest first.
struct PastNeeds {
  std::optional<uint64_t> own;
  std::vector<uint64_t> alike;
  std::optional<double> own_seconds;
};

MemoryNeed need_from(const PastNeeds& past, const Record& command);

// As much of a plan's record as it takes to find its need.
Record command_of(const Plan& plan, std::string directory);

// `journal` may be empty.
MemoryNeed memory_need(const Record& command, const std::string& journal);
// `command` also has its chain and its outcome.
void remember_need(const Record& command, const std::string& journal);

enum class CompileLength : uint8_t {
  brief,
  maybe_long,
  ends_last, // the records show that the build will have nothing else left to do by its end
};
// `run` is that of the build tool.
CompileLength length_of(const Record& command, const MemoryNeed& need, const std::string& journal,
                        const std::string& run);

// "300 MiB, as recorded" or "384 MiB, by estimate".
std::string need_text(const MemoryNeed& need);

// Whether the compiler, or one of its passes, was ended by SIGKILL from outside flagman. That is
// how the kernel kills for memory, and how the watchdogs of login nodes do.
bool was_killed(const Outcome& outcome);

} // namespace flagman
