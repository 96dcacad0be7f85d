// What compiles and links share when they are rewritten for nvcc.
#pragma once

#include "planning/nvcc/rewrite.hpp"

namespace flagman {

// nvcc, its host compiler, the command's options that are nvcc's alone, and an architecture.
Result<Words> nvcc_words(const Command& command, const Rewrite& rewrite);

// The options that nvcc takes from NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS.
std::vector<Argument> options_from_variable(Command& command, const Facts& facts,
                                            std::string_view name);

// Puts the options of both variables where nvcc would read them.
void add_options_from_variables(Command& command, const Facts& facts);

// The name to give nvcc for `output`. If it cannot take that one, the job moves a scratch file
// there.
std::string output_for_nvcc(Job& job, const std::string& output, const Rewrite& rewrite);

} // namespace flagman
