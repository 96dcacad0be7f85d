// What a CMake build directory says of itself.
#pragma once

#include "planning/toolchain/facts.hpp"

#include <map>

namespace flagman {

inline constexpr std::string_view k_cmake_cache = "CMakeCache.txt";
inline constexpr std::string_view k_journal_name = ".flagman";

struct BuildRoot {
  std::string directory; // empty when there is no build
  bool is_cmakes = false;

  std::string cmake_directory() const { return is_cmakes ? directory : ""; }
};

// The nearest directory at or above `directory` that has a CMake cache or a journal.
BuildRoot build_around(std::string_view directory, Facts& facts);
// The text of the cache in `root`; empty when there is none.
std::string cmake_cache_in(std::string_view root, Facts& facts);

// The value of an entry in the text of a CMakeCache.txt; empty when there is none. With a type, as
// in "NAME:BOOL", only an entry that a project has declared so counts.
std::string cmake_cache_value(std::string_view cache, std::string_view name);

// Whether `path` lies where CMake tries the compiler out.
bool is_cmake_scratch(std::string_view path);

bool is_true_to_cmake(std::string_view value);

// The NAME of CMakeFiles/NAME.dir in a path; empty when it has none.
std::string_view cmake_target_in(std::string_view path);

// Whether it lies in .o/DIGEST, which CMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT has in that one's
// place.
bool is_in_short_cmake_directory(std::string_view path);

// The compilers that CMake identified for a build.
struct CMakeToolchain {
  std::map<std::string, Compiler, std::less<>> compilers; // by their paths
  std::string nvcc_version; // of the CUDA language, or else of the toolkit that the project found
  Compiler nvcc_host;
};

// `root` is the directory of CMakeCache.txt.
CMakeToolchain cmake_toolchain(const std::string& root);

// The language that CMake calls "CXX", "Fortran" and so on.
Language language_of_cmake_name(std::string_view name);
// The compiler that CMake calls "GNU", "IntelLLVM" and so on.
Compiler compiler_of_cmake_id(std::string_view id, Language language, std::string version);

} // namespace flagman
