// The shared libraries that a program would load, found as ld.so(8) finds them but without
// running the program.
#pragma once

#include "support/error.hpp"

namespace flagman {

struct LoadedLibrary {
  std::string name;      // as it was asked for, without any directory: "libmpi_gtl_hsa.so.0"
  std::string path;      // empty when the loader would not find it
  std::string needed_by; // a path, or "LD_PRELOAD"
};

// In the loader's order, following dependencies of dependencies. Heeds this process's
// LD_LIBRARY_PATH and LD_PRELOAD. A library whose soname is not the name that it was asked for by
// is listed under both. Fails when `program` is not an ELF file.
Result<std::vector<LoadedLibrary>> libraries_loaded_by(const std::string& program);

// The paths that the bytes of an ld.so.cache give for the library `name`, the preferred first.
// Copies for a kind of processor count only if they lie in one of `subdirectories`.
Words cached_paths(std::string_view cache, std::string_view name,
                   std::span<const std::string> subdirectories);

} // namespace flagman
