// A program without a stamp, as far as its compilers have left word of themselves.
#pragma once

#include "inspecting/diff/snapshot.hpp"

namespace flagman {

// Passes on a command for each source whose options the debug information has.
Status read_traces(const Input& program, const InputSink& sink, Settings& settings);

} // namespace flagman
