// Reads a JSON compilation database, in the `command` or the `arguments` form.
#pragma once

#include "inspecting/ingest/input.hpp"

namespace flagman {

inline constexpr std::string_view k_database_name = "compile_commands.json";

// `head` is the start of a file. A banner may precede the database, and one that was copied out of
// a CI log may carry its time stamps and colours.
bool looks_like_database(std::string_view head);

// An entry's relative `directory` is taken from `directory`.
Status read_database(std::string_view text, std::string_view name, std::string_view directory,
                     const InputSink& sink);

} // namespace flagman
