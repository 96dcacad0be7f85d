// What each switch for speed and memory would save on a recorded build. These are estimates, from
// the build's own times and from measured ratios, as in docs/performance.md. No compiler runs.
#pragma once

#include "inspecting/stats/timeline.hpp"
#include "planning/nvcc/needs_nvcc.hpp"
#include "state/record.hpp"

namespace flagman {

// `search` looks into the sources of nvcc's compiles, and remembers the headers that it has seen.
Cost cost_of(const Record& record);
// The same with what the speed switches could do for it.
Cost cost_of(const Record& record, QuickSearch& search);

struct Savings {
  // overlap: elapsed time, in the stretches in which cores stood idle beside nvcc. A record does
  // not show how much of a file's time went into its kernels, so there are two figures.
  size_t overlap_files = 0;
  double overlap_seconds = 0;      // if all files are light
  double most_overlap_seconds = 0; // if all have many large kernels

  // host-only: at most these, since only a compile's full check can clear a file.
  size_t host_only_files = 0;
  double host_only_cpu_seconds = 0;

  // The budget, against a fixed number of jobs that would fit even if the largest ran together.
  size_t jobs_without_budget = 0;
  size_t jobs_with_budget = 0;
  double budget_seconds = 0;
};

Savings savings_of(std::span<const Cost> costs, const Timeline& timeline, size_t cores,
                   uint64_t memory);

} // namespace flagman
