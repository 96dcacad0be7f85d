// Which compiler a program is.
#pragma once

#include "support/text.hpp"

namespace flagman {

inline constexpr std::string_view k_families = "gcc clang nvcc hipcc nvhpc intel cray flang";

// Either part is empty when it is unknown.
struct Compiler {
  std::string family;
  std::string version;
};

// From the output of --version.
Compiler compiler_from_banner(std::string_view banner);
// From a name such as /usr/bin/g++-12.
Compiler compiler_from_name(std::string_view program);

// The version in a path such as /opt/rocm-6.2.4/bin or /sw/cuda/12.6/lib, given "rocm" or "cuda".
std::string version_in_path(std::string_view path, std::string_view product);

// What built one command, as far as it is known. Records keep this.
struct ToolchainSummary {
  Compiler compiler;
  Compiler host;
  std::string cuda;
  std::string rocm;
  std::string kokkos;
  std::string gpu;
};

} // namespace flagman
