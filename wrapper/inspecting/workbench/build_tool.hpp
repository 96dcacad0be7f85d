// How to run a recorded build again.
#pragma once

#include "planning/config/policy.hpp"
#include "state/record.hpp"
#include "support/process/process.hpp"

namespace flagman {

// A shell's status for a command that a signal has ended is this, plus the signal.
constexpr int k_signal_status = 128;

struct BuildRequest {
  std::string build;
  std::string make; // empty for the build's own tool
  size_t jobs = 1;
};

// Where a recorded build is, and how to run it again.
struct BuildTool {
  std::string root;
  std::string journal;
  Policy policy;
  std::string project_file; // the project's rule file, or else where it belongs

  std::string command; // for the shell
  size_t jobs = 1;
  VariableEdits environment;
  // Whether CMake or Ninja runs it. A makefile written by hand may lack dependencies, and may not
  // be safe for compiling side by side.
  bool is_generated = false;

  static Result<BuildTool> find(const BuildRequest& request);

  // For a command line without input, whose output is appended to `log`.
  Process shell_for(const std::string& line, const std::string& log) const;
  // The same, with the variables that the build had set for `step`.
  Process shell_for(const std::string& line, const std::string& log, const Record& step) const;
  // The build's PATH, with `directory` in front.
  std::string path_with(const std::string& directory) const;
};

// The failure of a subcommand that `signal` has asked to stop.
Status interruption(int signal);
// A build prints its commands, and a compiler may quote a macro's value.
void mask_log(const std::string& log);

// Writes a script that stands in for the program `name` while `directory` is on PATH. To its
// `lines`, that name means the real program again.
Status write_shim(const std::string& directory, std::string_view name, std::string_view lines);

} // namespace flagman
