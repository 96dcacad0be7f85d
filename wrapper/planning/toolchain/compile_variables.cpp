#include "planning/toolchain/compile_variables.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

using Reader = CompileVariable::Reader;
using enum CompileVariable::Content;
using enum Language;

// clang-format off
constexpr auto k_variables = std::to_array<CompileVariable>({
    {"CPATH", Reader::any_compiler, search_path, none, Step::compile},
    {"C_INCLUDE_PATH", Reader::any_compiler, search_path, none, Step::compile},
    {"CPLUS_INCLUDE_PATH", Reader::any_compiler, search_path, none, Step::compile},
    {"LIBRARY_PATH", Reader::any_compiler, search_path, none, Step::link},
    {"LD_RUN_PATH", Reader::any_compiler, search_path, none, Step::link},
    {"COMPILER_PATH", Reader::any_compiler, search_path},
    {"GCC_EXEC_PREFIX", Reader::gcc},
    {"CCC_OVERRIDE_OPTIONS", Reader::clang},

    {"NVCC_PREPEND_FLAGS", Reader::nvcc, options_before},
    {"NVCC_APPEND_FLAGS", Reader::nvcc, options_after},
    {"NVCC_CCBIN", Reader::nvcc},
    {"CUDAFE_FLAGS", Reader::nvcc, setting, none, Step::compile},
    {"PTXAS_FLAGS", Reader::nvcc, setting, none, Step::compile},
    {"CUDA_ROOT", Reader::nvcc_wrapper},
    {"NVCC_WRAPPER_DEFAULT_ARCH", Reader::nvcc_wrapper},
    {"NVCC_WRAPPER_DEFAULT_COMPILER", Reader::nvcc_wrapper},

    // hipcc appends these to its own options, which stand before the command's.
    {"HIPCC_COMPILE_FLAGS_APPEND", Reader::hipcc, options_before, none, Step::compile},
    {"HIPCC_LINK_FLAGS_APPEND", Reader::hipcc, options_before, none, Step::link},
    {"HCC_AMDGPU_TARGET", Reader::hipcc},
    {"HIP_CLANG_PATH", Reader::hipcc},
    {"HIP_PATH", Reader::hipcc},
    {"HIP_PLATFORM", Reader::hipcc},
    {"ROCM_PATH", Reader::hipcc},

    {"ICXCFG", Reader::intel, options_file, c},
    {"ICCCFG", Reader::intel, options_file, c},
    {"ICPXCFG", Reader::intel, options_file, cxx},
    {"ICPCCFG", Reader::intel, options_file, cxx},
    {"IFXCFG", Reader::intel, options_file, fortran},
    {"IFORTCFG", Reader::intel, options_file, fortran},

    {"NVHPC_CUDA_HOME", Reader::nvhpc},
    {"NVLOCALRC", Reader::nvhpc, options_file},
    {"XLC_USR_CONFIG", Reader::xl, options_file},
    {"XLF_USR_CONFIG", Reader::xl, options_file, fortran},

    // Cray's wrappers build their options from the loaded modules.
    {"LOADEDMODULES", Reader::cray, search_path},
    {"PE_ENV", Reader::cray},
    {"CRAY_ACCEL_TARGET", Reader::cray},
    {"CRAY_CPU_TARGET", Reader::cray},
    {"CRAY_MPICH_VERSION", Reader::cray},
    {"CRAY_ROCM_VERSION", Reader::cray},
    {"MPICH_DIR", Reader::cray},
    {"CRAYPE_LINK_TYPE", Reader::cray, setting, none, Step::link},
    {"CRAY_ADD_RPATH", Reader::cray, setting, none, Step::link},
    {"CRAY_FTN_OPTIONS", Reader::cray, options_before, fortran},

    // Open MPI's variables take the place of the options that its wrappers add by themselves.
    {"OMPI_CC", Reader::mpi_wrapper, setting, c},
    {"OMPI_CXX", Reader::mpi_wrapper, setting, cxx},
    {"OMPI_FC", Reader::mpi_wrapper, setting, fortran},
    {"OMPI_CPPFLAGS", Reader::mpi_wrapper, options_after, none, Step::compile},
    {"OMPI_CFLAGS", Reader::mpi_wrapper, options_after, c},
    {"OMPI_CXXFLAGS", Reader::mpi_wrapper, options_after, cxx},
    {"OMPI_FCFLAGS", Reader::mpi_wrapper, options_after, fortran},
    {"OMPI_LDFLAGS", Reader::mpi_wrapper, options_after, none, Step::link},
    {"OMPI_LIBS", Reader::mpi_wrapper, options_after, none, Step::link},
    {"MPICH_CC", Reader::mpi_wrapper, setting, c},
    {"MPICH_CXX", Reader::mpi_wrapper, setting, cxx},
    {"MPICH_FC", Reader::mpi_wrapper, setting, fortran},
    {"MPICH_F77", Reader::mpi_wrapper, setting, fortran},
    {"MPICH_F90", Reader::mpi_wrapper, setting, fortran},
    {"MPICC_PROFILE", Reader::mpi_wrapper, setting, c},
    {"MPICXX_PROFILE", Reader::mpi_wrapper, setting, cxx},
    {"MPIFORT_PROFILE", Reader::mpi_wrapper, setting, fortran},
    {"I_MPI_CC", Reader::mpi_wrapper, setting, c},
    {"I_MPI_CXX", Reader::mpi_wrapper, setting, cxx},
    {"I_MPI_FC", Reader::mpi_wrapper, setting, fortran},
    {"I_MPI_F77", Reader::mpi_wrapper, setting, fortran},
    {"I_MPI_F90", Reader::mpi_wrapper, setting, fortran},

    {"FLAGMAN_CC", Reader::flagman},
    {"FLAGMAN_CXX", Reader::flagman},
    {"FLAGMAN_FC", Reader::flagman},
    {"FLAGMAN_GPU", Reader::flagman},
    {"FLAGMAN_MACHINE", Reader::flagman},
    {"FLAGMAN_PROJECT", Reader::flagman},
    {"FLAGMAN_RULES", Reader::flagman},
    {"FLAGMAN_STAMP", Reader::flagman},
    {"FLAGMAN_USE", Reader::flagman},
    {"CUDA_HOME", Reader::flagman},
    {"SPACK_SHORT_SPEC", Reader::flagman},
    {"HSA_XNACK", Reader::hazard},
    {"MPICH_GPU_SUPPORT_ENABLED", Reader::hazard},
});
// clang-format on

// The programs between a command and its compiler, and that compiler.
struct ProgramChain {
  const Driver* front;
  const Driver* back;
  Family family;
  bool has_cray_environment;
};

bool is_among(Reader reader, const ProgramChain& chain) {
  const auto& [front, back, family, has_cray_environment] = chain;
  // A script of unknown content may start any compiler.
  const bool may_be_any = family == Family::unknown;
  switch (reader) {
  case Reader::any_compiler:
    return true;
  case Reader::gcc:
    return may_be_any || family == Family::gcc;
  case Reader::clang:
    return may_be_any || listed("clang hipcc intel cray flang", name_of(family));
  case Reader::nvcc:
    return family == Family::nvcc;
  case Reader::nvcc_wrapper:
    return back != nullptr && back->dialect == Dialect::wrapper;
  case Reader::hipcc:
    return family == Family::hipcc || (back != nullptr && back->family == Family::hipcc);
  case Reader::intel:
    return may_be_any || family == Family::intel;
  case Reader::nvhpc:
    return may_be_any || family == Family::nvhpc;
  case Reader::xl:
    return may_be_any || family == Family::xl;
  case Reader::cray:
    return family == Family::cray ||
           (has_cray_environment && (front == nullptr || front->family == Family::unknown));
  case Reader::mpi_wrapper:
    return (front != nullptr && front->is_mpi_wrapper()) ||
           (back != nullptr && back->is_mpi_wrapper());
  case Reader::flagman:
  case Reader::hazard:
    break;
  }
  return false;
}

} // namespace

std::span<const CompileVariable> compile_variables() {
  return k_variables;
}

const CompileVariable* find_compile_variable(std::string_view name) {
  const auto* found = std::ranges::find(k_variables, name, &CompileVariable::name);
  return found == k_variables.end() ? nullptr : found;
}

std::vector<const CompileVariable*> variables_read_by(std::string_view program, Step step,
                                                      Facts& facts) {
  return variables_read_by(program, facts.compiler_if_harmless(program).family, step, facts);
}

std::vector<const CompileVariable*> variables_read_by(std::string_view program, Family family,
                                                      Step step, const Facts& facts) {
  const ProgramChain chain = {find_driver(program), find_driver(facts.underlying(program).program),
                              family, !facts.variable("PE_ENV").empty()};
  const bool links = step == Step::link || step == Step::device_link;
  const Step other_step = links ? Step::compile : Step::link;
  std::vector<const CompileVariable*> found;
  for (const CompileVariable& variable : k_variables) {
    const Driver* driver = variable.reader == Reader::mpi_wrapper ? chain.front : chain.back;
    const bool is_for_another_language =
        variable.driver != none && driver != nullptr && driver->language != variable.driver;
    if (variable.step != other_step && !is_for_another_language &&
        is_among(variable.reader, chain)) {
      found.push_back(&variable);
    }
  }
  return found;
}

} // namespace flagman
