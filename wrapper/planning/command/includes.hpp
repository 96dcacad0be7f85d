// The #include lines of a source, read without a preprocessor.
#pragma once

#include "planning/command/command.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace flagman {

struct Include {
  std::string_view name; // empty for any other line, and where a macro gives the name
  bool is_quoted = false;
};

Include read_include(std::string_view line);

// Where `command`, run in `directory`, looks for headers.
Words include_directories(const Command& command, std::string_view directory);

// The absolute path of what `includer` includes; empty when it is nowhere.
std::string find_included(const Include& include, std::string_view includer,
                          const Words& directories,
                          llvm::function_ref<bool(const std::string&)> is_file);

} // namespace flagman
