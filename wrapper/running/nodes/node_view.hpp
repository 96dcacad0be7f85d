// Whether another node would make the same object. It has to see what this host sees.
#pragma once

#include "running/supervisor/workspace.hpp"

namespace flagman {

// One thing that a compile depends on, and how it looks from the build's host.
struct Landmark {
  enum class Kind : uint8_t {
    compiler,
    processor,
    file,
    shared_directory, // that the compile writes to
    equal_directory,  // that it reads from
  };

  Kind kind = Kind::file;
  std::string path;
  Words look;
};

// Fails, with the reason, if the compile depends on what cannot be compared.
Status check_any_node_will_do(const Job& job, const std::string& directory, LiveFacts& facts);

// `started` are the words as the compiler gets them, and `directory` is the working one.
std::vector<Landmark> landmarks_of(const Job& job, const Words& started,
                                   const std::string& directory, LiveFacts& facts);
// How it looks from here. This opens it, which has NFS forget what it has cached.
Words look_at(const Landmark& landmark, const Job& job, LiveFacts& facts);
bool looks_the_same(const Landmark& landmark, const Words& look);
// "has another compiler" and so on.
std::string difference_in(const Landmark& landmark);

// The object, the dependency file and Fortran's modules.
Words results_of(const Job& job, const std::string& directory);
// Of those, and of the headers. Fails if one of them has the assembler read a further file.
Result<Variables> digests_after(const Job& job, const Words& results, const std::string& directory,
                                Workspace& workspace);

} // namespace flagman
