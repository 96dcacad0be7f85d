// The module files that a Fortran compile has written and read, found by the names in its sources.
#pragma once

#include "state/record.hpp"

namespace flagman {

inline constexpr std::string_view k_module_directory_options =
    "-J -module -module-dir -qmoddir= -mdir";

// Where a command that runs in `directory` writes its modules.
std::string module_directory(const Command& command, const std::string& directory);

bool is_module_file(std::string_view path);

// Absolute paths. Few sources are preprocessed, so `read` may hold more than the compiler needed.
struct ModuleFiles {
  Words written;
  Words read; // included files too, if they lie where the build may have made them
};

// None for a target of CMake's, which knows a module's users, and spares them where it can.
// Only a command that has just run is asked to preprocess, and only if its code uses a macro or
// defines a module inside an #if.
ModuleFiles module_files_of(const Record& record, bool has_just_run = false);

} // namespace flagman
