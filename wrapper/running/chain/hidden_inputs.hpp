// What decides a job's object, although a cache sees only its command and its preprocessed source.
#pragma once

#include "running/supervisor/workspace.hpp"

namespace flagman {

// Why no key can make the cache or distributor `name` safe for the job; empty when one can.
std::string_view objection_to(std::string_view name, const Job& job, LiveFacts& facts);

// Whether the job reads modules, or makes passes that neither -E nor digest_passes() shows.
bool hides_input(const Job& job, LiveFacts& facts);

// The compiler's identity, and the files that options name. Empty for a plain compiler, whose
// objects are then shared with those who use the cache directly.
std::string hidden_inputs(const Job& job, LiveFacts& facts);

// Whether `-E` shows only one of the job's passes, which nvcc can show in another way.
bool has_hidden_passes(const Job& job);
// A digest of them all.
Result<std::string> digest_passes(const Job& job, Workspace& workspace);
// The new directory that holds the text of each of those passes.
Result<std::string> preprocess_passes(const Job& job, Workspace& workspace);

} // namespace flagman
