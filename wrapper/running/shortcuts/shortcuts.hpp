// The two ways to be faster than nvcc, each with the note that says which way a file went and why.
#pragma once

#include "running/shortcuts/nvcc_run.hpp"

namespace flagman {

// Makes the job the host compiler's, unless the file has to stay with nvcc.
Status plan_host_only(Job& job, Workspace& workspace, Words& notes);
// Marks the job for overlapping steps, unless it needs plain nvcc. A launch asks nvcc for them only
// once it has found a second core, but one that `only_explains` does so now.
Status plan_overlap(Job& job, bool only_explains, Workspace& workspace, Words& notes);

// The outcome of nvcc's steps, unless plain nvcc has to run. `note_memory` is as in TaskLimits.
std::optional<Outcome> try_overlap(NvccRun& nvcc, const std::function<void(uint64_t)>& note_memory);
// A chain has to see nvcc's own command, so the steps can overlap only behind it. ccache starts a
// compile that it lacks through CCACHE_PREFIX, and this makes that another flagman.
void overlap_behind_chain(const Job& job, const std::string& directory, Process& process);

// What came of either of the two. It is left in the run's directory.
struct OverlapReport {
  Shortcut overlap = Shortcut::not_tried;
  std::string note;
};
OverlapReport overlap_report(const std::string& directory);

// Whether this flagman is the one behind ccache. `words` start with the compiler.
bool is_behind_chain(const Words& words);
// Its whole work. It ends as nvcc would.
Result<int> run_behind_chain(const Words& words, LiveFacts& facts);

} // namespace flagman
