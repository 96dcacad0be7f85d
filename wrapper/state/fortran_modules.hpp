// The modules that a recorded command's Fortran sources define and use, read without a compiler.
#pragma once

#include "state/record.hpp"

namespace flagman {

// All names are in lower case. A source is not preprocessed, so it may seem to name more modules
// than it does.
struct FortranModules {
  Words defined;
  Words used;
  Words files; // of the modules that are surely defined
};

FortranModules modules_of(const Record& record);

} // namespace flagman
