// Which compiler really runs when a program is started, and with what hidden input.
//
// This is the one answer to "is it the same compiler?". The versions in the facts' cache, a chained
// cache's key, the freshness of an object and the store of `bisect` all go by it.
#pragma once

#include "planning/toolchain/compiler.hpp"
#include "support/system.hpp"

namespace flagman {

struct CompilerIdentity {
  struct Program {
    std::string path;          // with links resolved; the name as it was given if there is no file
    std::string content;       // a script's digest, or else the file's size and time
    std::string configuration; // a digest of its configuration files; empty when it has none
    Compiler compiler;         // by its name, where it would not be harmless to ask
  };

  // Each wrapper comes before what it starts, and nvcc before its host compiler. flagman's own
  // names and a cache's links are left out, since they do not decide the object.
  std::vector<Program> programs;
  // Those that are set, and that one of the programs reads in a compile. For a variable that names
  // a file of options, the value is that file's digest.
  Variables variables;

  // Adds what this one lacks.
  void merge(const CompilerIdentity& other);
  // Whether it is one program that reads nothing but its command, its sources and their headers.
  bool is_plain() const;
  // The same on every host that has these files, however the program was spelt.
  std::string digest() const;
};

} // namespace flagman
