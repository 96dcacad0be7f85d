// Separates a compiler's command from the launchers in front of it.
#pragma once

#include "planning/command/drivers.hpp"

namespace flagman {

// The two words that follow kokkos_launch_compiler.
struct KokkosLaunch {
  std::string kokkos_compiler; // what Kokkos code is redirected to, usually nvcc_wrapper
  std::string cxx_compiler;    // only this compiler's commands are redirected
};

struct LauncherPrefix {
  size_t length = 0; // the compiler is the word at this index
  Words chain;       // ccache and other programs that run the compiler, without flagman itself
  std::optional<KokkosLaunch> kokkos;
  Words behind_kokkos;      // the part of the chain that comes after kokkos_launch_compiler
  bool has_flagman = false; // under any of its names
};

LauncherPrefix find_launcher_prefix(std::span<const std::string> words);

// The compiler, with any options, that `word` tells the MPI wrapper `program` to run. MPICH's and
// Intel's are told with -cxx=clang++. Empty for any other word or program.
Words compiler_chosen_by(std::string_view word, const Driver* program);

} // namespace flagman
