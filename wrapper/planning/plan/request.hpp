// A compiler's command, and what flagman knows of how it arrived.
#pragma once

#include "planning/command/launcher_prefix.hpp"
#include "planning/command/summary.hpp"
#include "planning/toolchain/facts.hpp"

namespace flagman {

struct CompileRequest {
  Words words; // from the compiler on, with response files expanded
  std::string directory;
  // Set when it came through kokkos_launch_compiler, which then decides about the redirect.
  std::optional<KokkosLaunch> kokkos;
  // The nvcc_wrapper that it names, as its compiler or as Kokkos's, is flagman's to stand in for.
  bool own_wrapper = false;
  // nvcc is calling its host compiler, so the command must not go back to nvcc.
  bool from_nvcc = false;
  // The program is a compiler whatever its name, as the one behind flagman-cc or in a record is.
  bool is_compiler = false;
  // Where Ninja has the shell send a preprocessed Fortran source, for a compiler that only prints
  // it.
  std::string redirected_to;
};

// The dialect of a command. A compiler is asked for it if there is something to compile or link.
Dialect dialect_of(std::span<const std::string> words, Facts& facts);
// `nvcc` is asked for its options if one of the words may be among those that the tables lack.
Command parse_for_nvcc(const Words& words, Dialect dialect, const std::string& nvcc, Facts& facts);
Command parse_request(const CompileRequest& request, Facts& facts);

// Whether the request compiles or links. Nothing else gets rules or a record.
bool is_build_step(const CompileRequest& request, const Command& command,
                   const CommandSummary& summary);

// Whether a build system is trying the compiler out, rather than building the project.
// `temporary_directory` is the command's TMPDIR, if that is known.
bool is_configure_check(std::string_view directory, const Command& command,
                        const CommandSummary& summary, std::string_view temporary_directory = "");

} // namespace flagman
