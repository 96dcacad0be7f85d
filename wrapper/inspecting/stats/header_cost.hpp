// What a build pays for the files that parse Kokkos under nvcc but have no kernel of their own.
#pragma once

#include "support/text.hpp"

#include <set>

namespace flagman {

// CMake's default for UNITY_BUILD_BATCH_SIZE.
constexpr size_t k_unity_batch = 8;

struct IncludeLine {
  std::string file;
  size_t line = 0;

  bool operator==(const IncludeLine&) const = default;
};

// One way from a source to Kokkos.
struct IncludeChain {
  std::vector<IncludeLine> lines; // each includes the file of the next
  std::string header;             // the one of Kokkos's that the last includes; empty when unknown
};

// A file that parses Kokkos.
struct KokkosUser {
  std::string unity_target; // the CMake target that could batch it, if any
  double cpu_seconds = 0;
  std::set<std::string> kernels;
  IncludeChain chain; // from its source on
};

struct HeaderCost {
  // The files that reach Kokkos by the same last line.
  struct Way {
    size_t files = 0;
    IncludeChain
        chain; // the end that they all share; no lines if the sources include it themselves
  };

  size_t files = 0; // that parse Kokkos
  // The rest is about those of them that have no kernel of their own.
  size_t files_without_kernel = 0;
  double cpu_seconds = 0;
  std::vector<Way> ways; // the commonest first

  double parse_seconds = 0; // what the headers are taken to cost in each file
  size_t unity_files = 0;
  size_t unity_batches = 0;
  double unity_cpu_seconds = 0; // saved
};

HeaderCost header_cost_of(std::span<const KokkosUser> users);

} // namespace flagman
