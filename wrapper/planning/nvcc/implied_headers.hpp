// What a source gets from nvcc without asking: cuda_runtime.h, and all that it includes.
//
// This is learnt from the installed headers, because every CUDA release adds names.
#pragma once

#include "support/text.hpp"

#include <llvm/ADT/StringSet.h>

namespace flagman {

struct ImpliedHeaders {
  // The standard headers that CUDA's include, in their order: "limits.h", "cmath" and so on.
  Words standard_headers;
  // The paths of those, and of all that they include.
  llvm::StringSet<> library_files;
  // The macros, types, variables and functions that only CUDA's headers declare.
  llvm::StringSet<> names;
  // Functions such as min and y1, whose names programs also give to variables and members, and
  // standard functions to which CUDA adds an overload. Only a call counts as a use of these.
  llvm::StringSet<> functions;

  // `text` is the host compiler's output for cuda_runtime.h, with -E, -dD and -dI.
  static ImpliedHeaders learn(std::string_view text);

  // A form to keep between launches.
  std::string stored() const;
  static ImpliedHeaders from_stored(std::string_view text);
};

} // namespace flagman
