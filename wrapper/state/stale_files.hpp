// Keeps stale files out of a program. There are three moments to do so:
//
//   Before the build tool looks   They are removed, and the build makes them again.
//   At a run's first compile      They are removed too. The build tool may be past them, so the
//                                 build stops, unless it is about to make them anyway.
//   At a link                     If any is among its inputs, the build stops.
//
// Whatever stops a build has removed the objects, so that the next one succeeds. A program is only
// dated 1970, since the user may need it meanwhile.
#pragma once

#include "state/build_tree.hpp"
#include "state/freshness.hpp"

namespace flagman {

constexpr size_t k_swept_runs_bytes = 4096;

struct Sweep {
  std::string journal;
  std::string directory;  // if not empty, only commands that ran in or below it are looked at
  std::string cmake_root; // all commands in it get one shell, wherever make was started
  BuildRun run;
  Freshness::Shell shell = Freshness::Shell::same;
  // For `flagman record` alone: when it last ended, or else 0, and the journal of a directory
  // above, from which this build may have been recorded before.
  std::optional<double> last_recording;
  std::string outer_journal;
};

// Has the checks of `journal` cover the files that `other` has on record.
void link_journal(const std::string& journal, const std::string& other);

void remove_stale_files(const Sweep& sweep);

// Removes the objects of a CMake build that flagman did not see being made.
void remove_unrecorded_objects(const std::string& journal, const std::string& cmake_root);

// `record` is that of the command which is about to run. True for the first compiles of a run.
Result<bool> check_before_compile(const Record& record, const Sweep& sweep);
Status check_before_link(const Record& record, const Words& inputs, const Sweep& sweep);

} // namespace flagman
