// The two ways to be faster than nvcc, each with the note that says which way a file went and why.
#pragma once

#include "running/shortcuts/nvcc_run.hpp"

namespace flagman {

// The starts of the notes on a file that took a shortcut. `stats` finds such records by them.
inline constexpr std::string_view k_went_to_host = "host-only: the host compiler takes";
inline constexpr std::string_view k_overlapped = "overlap: nvcc's host and device steps ran";

// The host compiler's job, unless the file has to stay with nvcc.
std::optional<Job> try_host_only(NvccRun& nvcc, Words& notes);

// The outcome of nvcc's steps, unless plain nvcc has to run. `note_memory` is as in TaskLimits.
std::optional<Outcome> try_overlap(NvccRun& nvcc, const std::function<void(uint64_t)>& note_memory,
                                   Words& notes);
// The note for a compile that is only being explained.
std::string foresee_overlap(NvccRun& nvcc, const Words& chain);

// A chain has to see nvcc's own command, so the steps can overlap only behind it. ccache starts a
// compile that it lacks through CCACHE_PREFIX, and this makes that another flagman.
void overlap_behind_chain(const NvccRun& nvcc, const Words& chain, Process& process, Words& notes);
// What that flagman did, once the chain has ended. Empty if none was asked for.
std::string note_from_behind_chain(const std::string& directory);

// Whether this flagman is the one behind ccache. `words` start with the compiler.
bool is_behind_chain(const Words& words);
// Its whole work. It ends as nvcc would.
Result<int> run_behind_chain(const Words& words, LiveFacts& facts);

} // namespace flagman
