// Everything that planning may ask about the world outside the command.
//
// This class runs nothing. It answers from names, paths, files and what it has been told, which is
// all that an audit may do. LiveFacts also asks the compilers.
#pragma once

#include "command/command.hpp"
#include "support/system.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/kokkos.hpp"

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

class Facts {
public:
  Facts() = default;
  Facts(const Facts&) = delete;
  Facts& operator=(const Facts&) = delete;
  virtual ~Facts() = default;

  // Answers about the next commands come from these, as a record kept them.
  void assume(Variables environment, ToolchainSummary toolchain);

  virtual std::optional<std::string_view> find_variable(std::string_view name) const;
  std::string variable(std::string_view name) const;

  Underlying underlying(std::string_view program) const;
  Dialect dialect_of(std::string_view program) const;
  // Of the compiler underneath `program`.
  virtual Compiler compiler(std::string_view program);

  // The nvcc for a rewrite: CUDA_ROOT's, else the first on PATH. A bare "nvcc" when there is none.
  virtual std::string nvcc();
  // Where `nvcc` has the linker look for the CUDA runtime.
  virtual Words cuda_library_directories(const std::string& nvcc);
  // The directory whose include/ holds the headers of `nvcc`; empty when it is unknown.
  virtual std::string cuda_toolkit(const std::string& nvcc);
  virtual std::string cuda_version(const Command& command);
  virtual std::string rocm_version(const Command& command);

  // The Kokkos on the command's include path, or else the one that it links. May be null.
  const Kokkos* kokkos(const Command& command, std::string_view directory);
  const ToolchainSummary& assumed() const { return m_toolchain; }

  virtual DeviceCode device_code(const std::string& path);
  virtual std::string real_path(const std::string& path);
  // The file that a preprocessed file came from, by its first line marker; empty if it has none.
  virtual std::string preprocessed_from(const std::string& path);

protected:
  // Whether the variable `name` steers this MPI wrapper, since each MPI has its own.
  virtual bool obeys(std::string_view wrapper, std::string_view name) const;

private:
  const Kokkos* kokkos_in(std::string_view directory, std::string_view place);

  Variables m_environment;
  ToolchainSummary m_toolchain;
  std::unordered_map<std::string, std::optional<Kokkos>> m_kokkos_by_directory;
};

} // namespace flagman
