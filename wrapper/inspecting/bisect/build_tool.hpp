// Where a recorded build is, and how to run it again.
#pragma once

#include "planning/config/policy.hpp"

namespace flagman {

struct BuildTool {
  std::string root;
  std::string journal;
  Policy policy;
  std::string new_project_file; // where the project's rule file belongs if it has none

  std::string command; // for the shell
  VariableEdits environment;
  // Whether the command compiles side by side. A makefile written by hand may not be safe for that.
  bool is_parallel = false;

  // `build` is as the user named it. `make` is the user's command, or empty for the build's own.
  static Result<BuildTool> find(const std::string& build, const std::string& make, size_t jobs);
};

} // namespace flagman
