// The flagman that runs behind a chain. handover.hpp says why there is one.
#pragma once

#include "running/chain/handover.hpp"
#include "running/supervisor/workspace.hpp"

namespace flagman {

// Fails, with the reason, unless the job's chain can start a flagman in the compiler's place.
Status check_chain_hands_over(const Job& job, LiveFacts& facts);

// Has `compiler` run by such a flagman, once the job's chain is put in front. The two speak through
// files in `directory`.
Status hand_over_behind(const Handover& handover, const std::string& directory, Process& compiler);
// Nothing if a cache had the object.
std::optional<Handback> handback_in(const std::string& directory);

// Whether this is that flagman. `words` start with the compiler.
bool is_behind_chain(const Words& words);
// Its whole work. It ends as the compiler would.
Result<int> run_behind_chain(const Words& words, LiveFacts& facts);

// Runs the job on this host, with overlapping steps if it may. `directory` is for their files.
Result<Outcome> compile_here(const Handover& handover, const Process& compiler,
                             const std::string& directory, Workspace& workspace,
                             Handback& handback);

} // namespace flagman
