// The module files that a Fortran compile has written and read, found by the names in its sources.
#pragma once

#include "state/record.hpp"

namespace flagman {

bool is_module_file(std::string_view path);

// Absolute paths. No source is preprocessed, so `read` may hold more than the compiler needed.
struct ModuleFiles {
  Words written;
  Words read;
};

// None for a target of CMake's, which knows a module's users, and spares them where it can.
ModuleFiles module_files_of(const Record& record);

} // namespace flagman
