// The objects that a search has compiled, so that a later trial only has to swap them in.
//
// The store is a directory. An entry's name is a digest of its command, compiler and source:
//
//   NAME          the object, which comes last and in one step
//   NAME.d        its dependency file
//   NAME.inputs   a line for each other file that it read: the stamp, a digest and the path
//
// The inputs matter because a trial's own programs may generate a header. A Fortran module cannot
// be one of them, since some compilers write the time into it. In its place stands a file in
// `varied`, which exists while the present trial has compiled that module from generated text.
#pragma once

#include "planning/command/job.hpp"

namespace flagman {

// Where a search keeps all but its logs.
struct TrialPaths {
  std::string directory;
  std::string settings = directory + "/settings";
  std::string rules = directory + "/trial.toml";
  // It exists from the start of a rebuild until the search has noted what that changed.
  std::string journal = directory + "/journal";
  std::string backup = directory + "/backup";
  std::string store = directory + "/store";
  std::string varied = directory + "/varied";
  std::string opened = directory + "/opened"; // as old as the first trial
  std::string programs = directory + "/programs";
  std::string runs = directory + "/runs";
  std::string shims = directory + "/bin";
};

// Whether the entry at `stored` was compiled from the files as they now are.
bool is_current(const std::string& stored);

// Call once `job`, run in `directory`, has written all of that entry but its object.
Status note_inputs(const std::string& stored, const Job& job, const std::string& directory,
                   const TrialPaths& paths);

} // namespace flagman
