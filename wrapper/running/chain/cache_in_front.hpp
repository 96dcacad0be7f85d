// Keeps a cache correct that someone has put in front of flagman, as in `ccache nvcc_wrapper`.
//
// Such a cache sees only flagman's -E output. That output is given one more line, a digest of all
// else that decides the object, and a line marker that makes ccache give up its direct mode, in
// which it would answer without asking flagman at all.
#pragma once

#include "running/supervisor/supervisor.hpp"

namespace flagman {

// The name of the cache among this process's nearest ancestors; empty when there is none.
std::string cache_in_front();

// Call after `plan`, which only preprocesses, has run.
Status reveal_hidden_inputs(const Plan& plan, const Policy& policy, Supervisor& supervisor,
                            LiveFacts& facts);

} // namespace flagman
