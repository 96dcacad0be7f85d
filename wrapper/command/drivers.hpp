// What a compiler's name alone says about it.
#pragma once

#include "command/options.hpp"
#include "support/text.hpp"

namespace flagman {

enum class Language : uint8_t { none, c, cxx, cuda, hip, fortran, assembler };

// As rules and records spell it: "c++". Empty for none.
std::string_view name_of(Language language);
Language language_named(std::string_view name);

struct Driver {
  std::string_view names;  // separated by spaces
  std::string_view family; // empty when only the program can tell
  Language language = Language::none;
  Dialect dialect = Dialect::gcc;
  // For a program that stands in front of a compiler: the variables that choose that compiler.
  std::string_view variables;

  bool is_mpi_wrapper() const { return names.starts_with("mpi"); }
};

std::span<const Driver> driver_table();

// Sees through a directory, a target prefix and a version, as in /usr/bin/x86_64-linux-gnu-g++-12.
// Null for a name that is not a known compiler's.
const Driver* find_driver(std::string_view program);

// What flagman-cc, flagman-c++ and flagman-fc run unless a variable names another.
std::string_view default_compiler(Language language);

// ccache, sccache, distcc and the like.
bool is_cache_or_distributor(std::string_view program);
// ar, cmake and other programs that build systems send through a launcher but are not compilers.
bool is_build_tool(std::string_view program);

} // namespace flagman
