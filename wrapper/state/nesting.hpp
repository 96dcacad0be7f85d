// How one flagman tells those below it that the command is already taken care of.
//
// FLAGMAN_INVOCATION is set for one compiler's process tree. It holds the depth, whether nvcc
// stands in between, a file for the inner flagman's report, and a chain that is left to it.
#pragma once

#include "support/system.hpp"

namespace flagman {

struct Nesting {
  static constexpr int k_max_depth = 8;

  int depth = 0; // the number of flagmen above
  bool below_nvcc = false;
  std::string report; // where the outermost reads what really ran; may be empty
  Words chain;

  static Nesting inherited();
  // One level further down. `from_nvcc` says that nvcc is what called this flagman.
  Nesting for_child(bool from_nvcc) const {
    return {.depth = depth + 1, .below_nvcc = below_nvcc || from_nvcc};
  }
  // What a child process must have in its environment to inherit this.
  VariableEdits variables() const;
};

// Whether the caller is an nvcc that no flagman started.
bool called_by_bare_nvcc();

} // namespace flagman
