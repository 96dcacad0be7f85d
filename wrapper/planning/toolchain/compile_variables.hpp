// The environment variables that change what a compiler does, although no command shows them.
//
// NVCC_APPEND_FLAGS=--use_fast_math, for example, is an option to every nvcc. Records keep these
// variables and no others, `diff` compares them, and a chained cache has them in its key.
#pragma once

#include "planning/command/summary.hpp"
#include "planning/toolchain/facts.hpp"

namespace flagman {

// The loaded environment modules, with ":" between them.
inline constexpr std::string_view k_modules_variable = "LOADEDMODULES";

struct CompileVariable {
  // The programs that read it.
  enum class Reader : uint8_t {
    any_compiler,
    gcc,
    clang, // and every compiler that is built on Clang's driver
    nvcc,
    nvcc_wrapper,
    hipcc,
    intel,
    nvhpc,
    xl,
    cray, // Cray's compilers, and its wrappers cc, CC and ftn in front of any compiler
    mpi_wrapper,
    flagman, // which shows in the command what it made of the variable
    hazard,  // no compiler, but a hazard or a built-in rule
  };

  enum class Content : uint8_t {
    setting,
    search_path,    // directories with ":" between them
    options_before, // options that count as if they stood before the command's own
    options_after,  // and after them
    options_file,   // the name of a file of options
  };

  std::string_view name;
  Reader reader;
  Content content = Content::setting;
  Language driver = Language::none; // set when only the driver for this language reads it
  Step step = Step::unknown;        // set when it bears only on compiles, or only on links
};

std::span<const CompileVariable> compile_variables();
// Null for a variable that is not in the table.
const CompileVariable* find_compile_variable(std::string_view name);

// Those that `program`, or the compiler behind it, reads in this step, whether they are set or not.
// nvcc's host compiler is a program of its own, and takes a second call.
std::vector<const CompileVariable*> variables_read_by(std::string_view program, Step step,
                                                      Facts& facts);
// The same, where the compiler's family is known.
std::vector<const CompileVariable*> variables_read_by(std::string_view program, Family family,
                                                      Step step, const Facts& facts);

} // namespace flagman
