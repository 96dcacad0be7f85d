// What a CMake build directory says of itself.
#pragma once

#include "toolchain/compiler.hpp"

#include <map>

namespace flagman {

// The value of an entry in the text of a CMakeCache.txt; empty when there is none. With a type, as
// in "NAME:BOOL", only an entry that a project has declared so counts.
std::string cmake_cache_value(std::string_view cache, std::string_view name);

bool is_true_to_cmake(std::string_view value);

// The NAME of CMakeFiles/NAME.dir in a path; empty when it has none.
std::string_view cmake_target_in(std::string_view path);

// The compilers that CMake identified for the build in `root`, by their paths.
std::map<std::string, Compiler, std::less<>> cmake_compilers(const std::string& root);

} // namespace flagman
