// Commands that are too long to start.
#pragma once

#include "planning/command/job.hpp"

namespace flagman {

// The kernel limits one word to 128 KiB, and nvcc and MPICH's wrappers pass whole commands to a
// shell as one word.
constexpr size_t k_long_command = size_t{96} * 1024;

size_t command_length(std::span<const std::string> words);
// Moves the arguments of a long job that is not nvcc's into a response file at `path`.
void shorten(Job& job, const std::string& path);

} // namespace flagman
