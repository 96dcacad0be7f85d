// What an executable or a shared library says of itself.
#pragma once

#include "support/error.hpp"

namespace flagman {

struct ElfFile {
  unsigned machine = 0;
  Words needed;
  std::string rpath;   // also serves the libraries that it loads
  std::string runpath; // does not, and cancels rpath

  // Fails for anything but a whole, 64-bit, little-endian ELF file.
  static Result<ElfFile> read(const std::string& path);
};

bool is_elf(const std::string& path);

// The mangled names of the variables that `path` keeps to itself. None when it is stripped.
Words local_variables_of(const std::string& path);

} // namespace flagman
