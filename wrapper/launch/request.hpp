// A compiler's command, and what flagman knows of how it arrived.
#pragma once

#include "command/front.hpp"
#include "command/shape.hpp"
#include "toolchain/facts.hpp"

namespace flagman {

struct Request {
  Words words; // from the compiler on, with response files expanded
  std::string directory;
  // Set when it came through kokkos_launch_compiler, which then decides about the redirect.
  std::optional<KokkosLaunch> kokkos;
  // The nvcc_wrapper that it names, as its compiler or as Kokkos's, is flagman's to stand in for.
  bool own_wrapper = false;
  // nvcc is calling its host compiler, so the command must not go back to nvcc.
  bool from_nvcc = false;
};

// Whether a build system is trying the compiler out, rather than building the project.
bool is_configure_check(std::string_view directory, const Command& command, const Shape& shape);
bool is_cmake_scratch(std::string_view path);

} // namespace flagman
