// nvcc preprocesses a source once for the host and once for each GPU architecture, but -E shows
// only one of them. A cache that goes by -E misses any edit that only another pass sees.
#pragma once

#include "planning/command/job.hpp"

namespace flagman {

// An nvcc command that runs every pass of `nvcc_words` and leaves their text in `directory`.
Words all_passes_words(const Words& nvcc_words, const std::string& directory);

// A digest of that text. It leaves out the paths in line markers, which are the cache's to judge.
Result<std::string> digest_of_passes(const std::string& directory);

} // namespace flagman
