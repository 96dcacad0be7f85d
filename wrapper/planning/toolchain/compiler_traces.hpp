// What the compilers left in a program, a shared library or an object.
#pragma once

#include "support/error.hpp"

namespace flagman {

struct CompilerTraces {
  struct Unit {
    // As the compiler was given it. nvcc's host compiler is given a temporary file, which goes by
    // the name that `nvcc --keep` would give it, such as a.cudafe1.cpp.
    std::string source;
    std::string directory; // where the compiler ran; may be empty
    std::string compiler;  // such as "GNU C17 12.2.0"
    // GCC records those that bear on the code, with its defaults among them. Clang records none,
    // or with -grecord-command-line all its arguments, the files too.
    Words options;
  };

  Words compilers; // from .comment, sorted and distinct, such as "GCC: (Debian 12.2.0-14) 12.2.0"
  // One for each compile unit whose source and compiler the file itself names for certain. An
  // object has none, and neither has a source that was compiled with -gsplit-dwarf.
  std::vector<Unit> units;
  bool has_fast_math_startup = false; // crtfastmath.o was linked; false without symbols
  bool has_symbols = false;           // the local ones too, which `strip -x` takes away
};

// Fails for anything but a 64-bit, little-endian ELF file. Damaged debug information gives fewer
// units.
Result<CompilerTraces> traces_in(std::string_view elf_bytes);

} // namespace flagman
