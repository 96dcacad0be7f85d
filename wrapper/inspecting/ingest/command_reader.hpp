// Makes a record of the words that a log or a database gives.
#pragma once

#include "inspecting/ingest/input.hpp"

namespace flagman {

// Takes the launchers off `record.asked`, expands its response files and describes it. Nothing
// when it is neither a compile nor a link, or when a configure step was only trying the compiler.
// `sure` says that a build system has called it a compile, so that it need not look like one.
std::optional<LauncherPrefix> read_command(Record& record, bool sure, const InputSink& sink);

// The same for commands that differ only in the names of their source, object and dependency file.
// A large build has few such families, so what is worked out for one command serves many. Words
// for which `is_ignored` holds do not count either.
uint64_t family_of(const Words& words, std::string_view source,
                   llvm::function_ref<bool(std::string_view word)> is_ignored = {});
// The same for all commands of a record, with their directory, variables and compilers.
uint64_t family_of(const Record& record);

} // namespace flagman
