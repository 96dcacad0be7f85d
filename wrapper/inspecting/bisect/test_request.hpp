// What `bisect` and `retest` are both told.
#pragma once

#include "inspecting/workbench/build_tool.hpp"

namespace flagman {

// These stand in a test for the trial's copy of the program, and for a run's own empty directory.
inline constexpr std::string_view k_program_mark = "{program}";
inline constexpr std::string_view k_scratch_mark = "{scratch}";

struct TestRequest {
  BuildRequest build;
  std::string test;
  std::string program;   // of which each trial gets a copy; empty for tests of the build in place
  std::string submit;    // empty unless each run is a job
  Words only;            // globs for the sources
  double time_limit = 0; // seconds; 0 for none
  size_t repeat = 1;
  size_t parallel = 1;
  std::optional<size_t> confirm;

  // Whether `only` takes in the source with this absolute path.
  bool covers(const std::string& source) const;
  // The test, with each mark turned into one word of the shell's, whatever quotes it stands in.
  std::string test_with(const std::string& program_path, const std::string& scratch) const;
};

} // namespace flagman
