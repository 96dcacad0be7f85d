// Caches and distributors, which run after the rewrite. docs/caching.md has the reasoning.
#pragma once

#include "running/chain/ccache_settings.hpp"
#include "running/supervisor/workspace.hpp"

namespace flagman {

// The launchers on the command line, and then those of the policy that are not among them.
Words merge_chains(Words in_front, const Words& configured);

// Gives the job the part of `chain` that is safe in front of it, with a note on each other program.
void choose_chain(Job& job, const Words& chain, Workspace& workspace, Words& notes);

// Tells the job's cache what else decides the object, or leaves the cache out if that fails.
void set_up_cache(Job& job, Workspace& workspace, Words& notes);

// Makes the process of the job's compiler into that of its chain.
Status put_chain_in_front(Process& process, const Job& job, LiveFacts& facts);

// Those of the ccache in the job's chain.
Result<CcacheSettings> ccache_settings(const Job& job, LiveFacts& facts);

} // namespace flagman
