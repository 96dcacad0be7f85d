// Which compiler stands behind a name such as ftn or mpicxx, where it cannot be asked.
//
// A CMake build has it in its files. A log may have it in a line such as
//
//   -- The Fortran compiler identification is Cray 17.0.0
//   Cray Fortran : Version 17.0.0
#pragma once

#include "planning/cmake/cmake.hpp"

namespace flagman {

class KnownCompilers {
public:
  // `cmake_root` is empty for anything but a CMake build.
  explicit KnownCompilers(const std::string& cmake_root);

  // Each line of a log that is no command.
  void take_line(std::string_view text);

  // Of unknown family where nothing has shown it, and where the program's own name does.
  Compiler behind(std::string_view program) const;

private:
  CMakeToolchain m_cmake;
  std::map<Language, Compiler> m_identified; // by CMake, whose latest word counts
  // Only Fortran's banners are worth the search, since C's dialects are much alike.
  std::map<Family, Compiler> m_fortran_banners;
};

} // namespace flagman
