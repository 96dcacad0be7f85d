// A CUDA compile in a form that clangd and clang-tidy accept.
#pragma once

#include "planning/toolchain/facts.hpp"

namespace flagman {

// `words` is a command of nvcc or nvcc_wrapper that ran in `directory`. The result describes its
// host pass. Any other command comes back as it is.
Words words_for_clang(const Words& words, std::string_view source, std::string_view directory,
                      Facts& facts);

} // namespace flagman
