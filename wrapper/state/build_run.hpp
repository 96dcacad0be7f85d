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
  Variables shell;

  // The one that this process belongs to.
  static BuildRun current();
};

// Whether the program goes by dates, and so leaves objects of an earlier run in place.
bool is_make_or_ninja(std::string_view program);

// `variables` as make has them when it is started with `words`, such as `make CC=gcc`.
Variables with_assignments(Variables variables, std::span<const std::string> words);

} // namespace flagman
