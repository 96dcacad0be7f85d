// The flagman.toml beside the sources of a build that runs in another directory.
//
// Only CMake and Meson say where its sources are. In any other build a compile shows it, and
// flagman notes that for the links and the generated sources, which do not. The note also names the
// compile's object, by which it is known when the directory has been given to another project.
#pragma once

#include "support/text.hpp"

namespace flagman {

struct BuildCommand {
  std::string journal; // the build's own; empty if it has none
  std::string root;    // where make works, or else the command's directory
  std::string source;  // absolute; empty for a link
  std::string output;  // absolute
  std::string directory;
};

// The file for a command that has none at or above its directory. Empty if there is none.
std::string rules_beside_sources(const BuildCommand& command);

void note_rules_beside_sources(const BuildCommand& command);

} // namespace flagman
