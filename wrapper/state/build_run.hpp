// One run of a build tool, and the shell that started it.
//
// A command's variables come from two places. Those of the shell may differ by the next run, after
// a `module swap`. Those that a makefile exports will be given again. The outermost make or Ninja
// above a launch has the first kind alone, which tells them apart.
#pragma once

#include "support/system.hpp"

namespace flagman {

// `flagman record` sets this to a name for its run, once it has removed the stale objects.
inline constexpr std::string_view k_swept_variable = "FLAGMAN_SWEPT";

struct BuildRun {
  std::string id;   // empty for a command that was typed, or that a script runs
  std::string root; // where make or Ninja works; empty without one
  // A digest of make's NAME=VALUE words, with which one tree may hold several builds.
  std::string variant;
  Variables shell;
  // The command of an MPI wrapper that has started this launch, as the build names it.
  Words mpi_wrapper;

  // The one that this process belongs to.
  static BuildRun current();

  // Takes in the tool's command, such as `make CC=gcc`.
  void start_with(std::span<const std::string> words);
};

// Whether the program goes by dates, and so leaves objects of an earlier run in place.
bool is_make_or_ninja(std::string_view program);

} // namespace flagman
