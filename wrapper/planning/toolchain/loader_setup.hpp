// The parts of the loader's search that depend on the machine: on how glibc was built, on the
// processor, and on what ldconfig has cached.
#pragma once

#include "support/text.hpp"

namespace flagman {

// The defaults are for a machine whose loader cannot be asked.
struct LoaderSetup {
  // What is tried below each directory, in order: "/glibc-hwcaps/x86-64-v3", ..., and last "".
  Words subdirectories = {""};
  Words system_directories = {"/lib64", "/usr/lib64", "/lib", "/usr/lib"};
  std::string lib = "lib64"; // what $LIB stands for
  std::string platform;      // and $PLATFORM

  // Has /bin/true look for a library that does not exist, and reads where the loader tried. The
  // program in question is not used for this, since it may be a stranger's and name any loader.
  static LoaderSetup of_this_machine();
};

// The paths that the bytes of an ld.so.cache give for the library `name`, the preferred first.
// Copies for a kind of processor count only if they lie in one of `subdirectories`.
Words cached_paths(std::string_view cache, std::string_view name,
                   std::span<const std::string> subdirectories);

} // namespace flagman
