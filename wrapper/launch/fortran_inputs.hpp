// The files that a Fortran source draws on, from its text. Fortran builds seldom have a dependency
// file that says so.
//
// The scan takes every branch of an #if, so it may name too much. Where it could name too little,
// as when a macro stands for a module's name, it says so.
#pragma once

#include "support/text.hpp"

namespace flagman {

struct FortranReferences {
  Words includes; // by `include` and by `#include`, as written
  // In lower case. A submodule is named as its file is, "parent@child".
  Words used_modules;
  Words defined_modules;
  Words macros;
  bool is_certain = true;

  // Adds those of one file.
  void scan(std::string_view text);
};

} // namespace flagman
