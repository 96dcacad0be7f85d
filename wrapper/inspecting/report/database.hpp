// JSON compilation databases, as clangd and CMake know them.
#pragma once

#include "state/record.hpp"

namespace flagman {

// Writes one entry, in the `arguments` form, into the array that `json` has open.
void write_entry(JsonWriter& json, const Record& record, std::string_view source,
                 const Words& arguments);

} // namespace flagman
