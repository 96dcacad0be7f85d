// How long a build's commands would take on another number of cores, if each took as long as it
// did.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace flagman {

// One command, which keeps one core busy.
struct ScheduledStep {
  double seconds = 0;
  double rank = 0;           // of those that are ready, the lowest starts first
  std::vector<size_t> needs; // the steps that must have ended
};

struct Schedule {
  double seconds = 0;
  // The step that ends last, and before each the last of its needs to end. Where no step has to
  // wait for a core, this is the longest path.
  std::vector<size_t> path;
};

// No core stays idle while a step is ready. A circle of needs is broken at its first step.
Schedule schedule_on(size_t cores, std::span<const ScheduledStep> steps);

// What more cores could do for a build.
struct Scaling {
  struct Row {
    size_t cores = 0;
    double seconds = 0;
  };

  Schedule shortest;         // with a core for each step
  size_t deciding_cores = 0; // from here on, that takes longer than an even share of all the work
  std::vector<Row> rows;     // for those, and for 1, 2 and 4 times the cores that there are
};

Scaling scaling_of(std::span<const ScheduledStep> steps, size_t cores);

} // namespace flagman
