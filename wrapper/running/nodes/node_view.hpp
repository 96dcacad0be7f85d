// Whether another node makes the same object. It has to see what this host sees.
#pragma once

#include "state/live_facts.hpp"

namespace flagman {

// One thing that a compile depends on, and how it looks from one side. The other side compares.
struct Landmark {
  enum class Kind : uint8_t {
    compiler,
    processor,
    shared_directory, // that the compile writes to
    entry,            // whether it is there, what it is, and a file's size and date
    content,          // of a file with its date, or the names in a directory
    program,          // or a shared library, by its size and date
    writable,         // whether it can be written, or created
  };

  Kind kind = Kind::content;
  std::string path;
  Words look;
};

inline constexpr std::string_view k_another_compiler = "has another compiler";

// Fails, with the reason, if the compile depends on what cannot be compared.
Status check_any_node_will_do(const Job& job, LiveFacts& facts);

// What a node compares before it compiles. `started` are the words as the compiler gets them, and
// `directory` is the working one.
std::vector<Landmark> landmarks_of(const Job& job, const Words& started,
                                   const std::string& directory, LiveFacts& facts);
// How it looks from here. This opens it, which has NFS forget what it has cached.
Words look_at_path(Landmark::Kind kind, const std::string& path);
bool looks_the_same(const Landmark& landmark, const Words& look);
// Fails at the first that looks different from here, with k_another_compiler and so on.
Status compare_landmarks(std::span<const Landmark> landmarks, const Job& job, LiveFacts& facts);

} // namespace flagman
