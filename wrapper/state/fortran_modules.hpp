// The module files that a Fortran compile has written and read, found by the names in its sources.
#pragma once

#include "state/record.hpp"

#include <set>

namespace flagman {

inline constexpr std::string_view k_module_directory_options =
    "-J -module -module-dir -qmoddir= -mdir";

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

// What a source and the files that it includes say of modules. All names are in lower case.
struct ModuleStatements {
  std::set<std::string> used;          // by a `use` statement
  std::set<std::string> surely_used;   // the same, outside every #if
  std::map<std::string, bool> defined; // true inside an #if
  std::set<std::string> surely_included;
  bool uses_macro = false; // so there may be more
  // These two err on the side of too many.
  std::set<std::string> maybe_used; // with the parents of submodules
  std::set<std::string> files;      // the source, and all that it includes
};

// `source` is absolute, and `command` ran in `directory`. Nothing is run.
ModuleStatements module_statements_in(const std::string& source, const Command& command,
                                      const std::string& directory);

// The names in a source's code, in lower case and in their order.
Words names_in_fortran(std::string_view text);

// Where the command writes its modules.
std::string module_directory(const Command& command, const std::string& directory);

// Where a compiler of that family looks for the modules that `source` uses.
struct ModulePath {
  Words directories;
  bool is_in_order = false; // the compiler's order is known
};
ModulePath module_path(const Command& command, Family family, const std::string& directory,
                       const std::string& source);

// The content of a module file, unpacked if gfortran has packed it. Empty if it cannot be read.
std::string read_module_file(const std::string& path);

} // namespace flagman
