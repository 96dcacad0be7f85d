// What changed in each build of a directory.
#pragma once

#include "inspecting/diff/difference.hpp"
#include "inspecting/stats/jumps.hpp"

namespace flagman {

struct BuildSummary {
  size_t ago = 0; // the N of BUILD@N
  double start = 0;
  bool is_timed = true; // otherwise a trim has dropped the commands that it only repeated
  size_t compiles = 0;
  size_t links = 0;
  double elapsed_seconds = 0;
  double cpu_seconds = 0;
  std::string commit;
  std::string earlier_commit; // the last that was known before
  Words failed;
  Words new_files;
  Words gone_files;
  size_t files = 0; // all that the directory then had, each link too
  std::vector<ChangeGroup> changes;
  std::vector<Jump> jumps;
};

struct History {
  std::vector<BuildSummary> builds; // the newest first
  bool is_cut = false;              // earlier builds have been dropped
  size_t damaged = 0;
};

// Each command is compared with the last one for its output, in whichever build that was.
Result<History> history_of(const std::string& journal);

} // namespace flagman
