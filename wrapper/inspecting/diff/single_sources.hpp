// Takes a command that compiles several files apart, so that each can be paired and compared alone.
#pragma once

#include "inspecting/ingest/past_facts.hpp"

namespace flagman {

// Gets a record with at most one source, and the absolute path of the file that it stands for.
using SingleSourceSink = llvm::function_ref<void(const Record& single, const std::string& source)>;

// Passes on each source of `record`, and each member of a unity source, with the command as it was
// for that file. A link is passed on as it is. The time is linear in the number of sources.
void for_each_source(const Record& record, PastFacts& facts, SingleSourceSink sink);

} // namespace flagman
