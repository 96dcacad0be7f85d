// When the commands of a build ran, and how many of them at a time.
#pragma once

#include "support/text.hpp"

namespace flagman {

// What one command cost.
struct Cost {
  std::string file; // the source, or else the output of a link or of several sources
  std::string output;
  size_t sources = 0;
  std::string step;
  std::string target; // empty where the paths do not show it
  std::string host;
  double start = 0;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  uint64_t peak_memory = 0;
  bool ran_then = true; // false for a kept output, whose times are those of an earlier run
  bool failed = false;
  bool is_cached = false; // a cache stood in front, and may have had the object
  bool went_through_nvcc = false;
  bool could_overlap = false; // nvcc compiled it, one step after another
  bool could_leave_nvcc = false;

  double end() const { return start + wall_seconds; }
  // What to put behind `file`, such as " (link)".
  std::string remark() const;
};

// A stretch of time in which the same commands ran.
struct Stretch {
  double start = 0;
  double seconds = 0;
  size_t commands = 0;
  size_t that_could_overlap = 0;
  uint64_t memory = 0; // the sum of their peaks
};

struct Timeline {
  explicit Timeline(std::span<const Cost> costs);

  std::vector<Stretch> stretches; // in order; none is idle
  double elapsed_seconds = 0;     // pauses, such as those between two builds, do not count
  double average_commands = 0;
  size_t most_commands = 0;
  uint64_t most_memory = 0;

  // The end of the build: the time since more than half of the job slots were last in use.
  double tail_start = 0;
  double tail_seconds = 0;
};

// The commands that ran in the tail, the longest first. Their wall time is cut to that part.
std::vector<Cost> costs_in_tail(std::span<const Cost> costs, const Timeline& timeline);

struct TargetCost {
  std::string name;
  size_t commands = 0;
  double wall_seconds = 0;
  double cpu_seconds = 0;
};

// The longest first.
std::vector<TargetCost> costs_by_target(std::span<const Cost> costs);

} // namespace flagman
