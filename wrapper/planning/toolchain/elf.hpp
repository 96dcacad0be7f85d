// What an executable or a shared library says of itself.
#pragma once

#include "support/files.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace flagman {

struct ElfFile {
  unsigned machine = 0;
  Words needed;
  std::string rpath;   // also serves the libraries that it loads
  std::string runpath; // does not, and cancels rpath
  std::string soname;
  bool skips_system_directories = false; // it was linked with -z nodefaultlib

  // Fails for anything but a whole, 64-bit, little-endian ELF file.
  static Result<ElfFile> read(const std::string& path);
};

bool is_elf(const std::string& path);

// The mangled names in its symbol table, local and undefined ones too.
Words symbols_of(const std::string& path);

// The mangled names of the variables that `path` keeps to itself. None when it is stripped.
Words local_variables_of(const std::string& path);

// The names that a program or a shared library takes from others when it is loaded.
Words imports_of(const std::string& path);

// Passes on each name that an object, an archive or a shared library offers to a link. Any other
// file offers none.
void each_defined_symbol(const std::string& path, llvm::function_ref<void(std::string_view)> take);

// The symbol versions that a shared library has, such as GLIBCXX_3.4.30.
Words versions_defined_by(const std::string& path);

// The content of a section; empty when there is none of that name.
std::string_view section_named(const MappedFile& file, std::string_view name);

} // namespace flagman
