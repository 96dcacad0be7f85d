// A compile of nvcc's, restated for its host compiler alone.
//
// The options are those that nvcc itself would give the host compiler. The macros that say that
// nvcc is there are among them, so that a library which tests them has the same types in every file
// of the program. The standard headers that nvcc implies are included as well: with <math.h>,
// abs(0.5) is 0.5 and without it 0, and a macro that comes after a library's first header has no
// effect on it.
#pragma once

#include "planning/nvcc/dependencies.hpp"
#include "planning/nvcc/implied_headers.hpp"

namespace flagman {

// The command from which ImpliedHeaders::learn's text comes, on standard output. It has only the
// options that choose the libraries, so that the compiles of one build share it.
Words implied_headers_words(const std::string& host, const NvccSteps& steps);

// The host compiler and its options, up to and including the source.
Words host_only_words(const std::string& host, const NvccSteps& steps,
                      const ImpliedHeaders& implied);

// `nvcc_job` as those words would do it.
Job host_only_job(const Job& nvcc_job, Words words, const NvccSteps& steps,
                  const DependencyRequest& dependencies);

} // namespace flagman
