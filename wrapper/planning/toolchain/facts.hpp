// Everything that planning may ask about the world outside the command.
//
// This class touches nothing: it answers from names, paths and what it has been told, so a test can
// plan a command on any machine. DiskFacts also reads files, which is all that an audit may do, and
// LiveFacts also asks the compilers.
#pragma once

#include "planning/command/command.hpp"
#include "planning/toolchain/assumptions.hpp"
#include "support/system.hpp"

#include <unordered_map>

namespace flagman {

// The compiler that a wrapper such as mpicxx or flagman-c++ would start.
struct Underlying {
  std::string program;
  bool through_flagman = false; // another flagman stands on the way
};

// What an object or an archive holds.
struct DeviceCode {
  bool cuda = false;
  bool relocatable_cuda = false;
  bool hip = false;
  bool is_binary = false; // rather than a linker script, or no file at all
};

inline constexpr size_t k_max_text_bytes = size_t{16} << 20;

// The mark that flagman leaves beside a Fortran source that it has seen being preprocessed. It has
// two lines: the stamp of that file, and the path of the original.
std::string preprocessing_mark(std::string_view preprocessed);

class Facts {
public:
  Facts() = default;
  Facts(const Facts&) = delete;
  Facts& operator=(const Facts&) = delete;
  virtual ~Facts() = default;

  // These count before all that can be found out.
  Assumptions assumptions;
  // An assumed compiler stands for the program that a command names, and not for one that a rule
  // runs in its place.
  void turn_to_program(std::string program) { m_program = std::move(program); }
  const std::string& program() const { return m_program; }

  // Answers about the next commands come from these, as a record kept them.
  void recall(Variables environment, ToolchainSummary toolchain);

  std::optional<std::string_view> find_variable(std::string_view name) const;
  std::string variable(std::string_view name) const;

  Underlying underlying(std::string_view program) const;
  // By what is known of the compiler so far, or else by its name.
  Dialect dialect_of(std::string_view program);
  // The same, after asking a compiler whose name does not settle it.
  Dialect probe_dialect(std::string_view program);
  // Of the compiler underneath `program`.
  Compiler compiler(std::string_view program) {
    return completed(program, identify(program, true));
  }
  // The same, but a script that no rule has asked about is not run to find out.
  Compiler compiler_if_harmless(std::string_view program) {
    return completed(program, identify(program, false));
  }

  // The nvcc for a rewrite: CUDA_ROOT's, else the first on PATH. A bare "nvcc" when there is none.
  virtual std::string nvcc();
  // The options that `nvcc` lists and the tables lack, with spaces between them. One that takes a
  // value ends in "=".
  virtual std::string newer_nvcc_options(const std::string& /*nvcc*/) { return ""; }
  // What a wrapper or a configuration file adds to each command of `program`, as far as is known.
  virtual Words configured_options(std::string_view /*program*/) { return {}; }
  // Where `nvcc` has the linker look for the CUDA runtime.
  virtual Words cuda_library_directories(const std::string& /*nvcc*/) { return {}; }
  // The directory whose include/ holds the headers of `nvcc`; empty when it is unknown.
  virtual std::string cuda_toolkit(const std::string& /*nvcc*/) { return ""; }
  virtual std::string cuda_version(const Command& command);
  virtual std::string rocm_version(const Command& command);

  // The Kokkos on the command's include path, or else the one that it links. May be null.
  const Kokkos* kokkos(const Command& command, std::string_view directory);
  // Whether its libkokkoscore is a shared library. Nothing when there is none yet.
  std::optional<bool> is_shared(const Kokkos& kokkos);
  const ToolchainSummary& recalled() const { return m_toolchain; }

  // The file's content, or at least its first `limit` bytes. Nothing when it cannot be read.
  virtual std::optional<std::string> read_text(const std::string& path,
                                               size_t limit = k_max_text_bytes);
  virtual bool exists(const std::string& /*path*/) { return false; }
  virtual DeviceCode device_code(const std::string& /*path*/) { return {}; }
  virtual std::string real_path(const std::string& path) { return path; }
  // The file that runs when `program` is started, with links resolved.
  virtual std::string executable(std::string_view program) { return std::string(program); }
  // Empty for a user who is unknown.
  virtual std::string user_id_of(const std::string& /*name*/) { return ""; }
  // The file that a preprocessed file came from; empty if that is unknown.
  std::string preprocessed_from(const std::string& path);

protected:
  virtual std::optional<std::string_view> look_up_variable(std::string_view name) const;
  virtual Compiler identify(std::string_view program, bool /*run_scripts*/) {
    return known_compiler(program);
  }
  // Like identify(), but nothing is asked.
  virtual Compiler known_compiler(std::string_view program);
  // Whether the variable `name` steers this MPI wrapper, since each MPI has its own.
  virtual bool obeys(std::string_view wrapper, std::string_view name) const;

private:
  // With what PE_ENV and the assumptions add.
  Compiler completed(std::string_view program, Compiler found) const;
  const Kokkos* find_kokkos(const Command& command, std::string_view directory);
  const Kokkos* kokkos_in(std::string_view directory, std::string_view place);

  std::string m_program;
  std::map<const Kokkos*, std::optional<Kokkos>> m_assumed_kokkos; // by the one that was found
  Variables m_environment;
  ToolchainSummary m_toolchain;
  std::unordered_map<std::string, std::optional<Kokkos>> m_kokkos_by_directory;
};

} // namespace flagman
