// Whether another node would make the same object. It has to see what this host sees.
#pragma once

#include "state/live_facts.hpp"

namespace flagman {

// One thing that a compile depends on, and how it looks from the build's host.
struct Landmark {
  enum class Kind : uint8_t {
    compiler,
    processor,
    file,
    shared_directory, // that the compile writes to
    equal_directory,  // whose headers no dependency file lists
    directory,        // whose headers one does
  };

  Kind kind = Kind::file;
  std::string path;
  Words look; // it is the same if any one of these is
};

// Fails, with the reason, if the compile asks this host about its GPUs.
Status check_any_node_will_do(const Job& job, LiveFacts& facts);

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
// Of those, and of all that the dependency file lists.
Variables digests_after(const Job& job, const Words& results);

} // namespace flagman
