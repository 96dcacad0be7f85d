#include "command/drivers.hpp"

#include "support/paths.hpp"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>

namespace flagman {
namespace {

using enum Language;

constexpr std::array<std::string_view, 7> k_language_names = {"",    "c",       "c++",      "cuda",
                                                              "hip", "fortran", "assembler"};

// clang-format off
constexpr auto k_drivers = std::to_array<Driver>({
    {"g++", "gcc", cxx},
    {"gcc", "gcc", c},
    {"gfortran", "gcc", fortran},
    {"c++ CC", "", cxx},
    {"cc c89 c99", "", c},
    {"ftn f77 f90 f95", "", fortran},
    {"nvcc", "nvcc", cxx, Dialect::nvcc},
    {"nvcc_wrapper", "nvcc", cuda, Dialect::wrapper},
    {"clang++ amdclang++ armclang++", "clang", cxx},
    {"clang amdclang armclang", "clang", c},
    {"flang flang-new amdflang armflang", "flang", fortran},
    {"hipcc", "hipcc", hip},
    {"nvc++ pgc++ pgCC", "nvhpc", cxx},
    {"nvc pgcc", "nvhpc", c},
    {"nvfortran pgfortran pgf77 pgf90 pgf95", "nvhpc", fortran},
    {"icpx icpc dpcpp", "intel", cxx},
    {"icx icc", "intel", c},
    {"ifx ifort", "intel", fortran},
    {"crayCC craycxx", "cray", cxx},
    {"craycc", "cray", c},
    {"crayftn", "cray", fortran},
    {"xlC xlC_r xlc++ xlc++_r", "", cxx},
    {"xlc xlc_r", "", c},
    {"xlf xlf_r xlf90 xlf90_r xlf95 xlf95_r xlf2003 xlf2003_r xlf2008 xlf2008_r", "", fortran},
    {"mpicxx mpic++ mpiCC mpig++ mpigxx mpiicpc mpiicpx mpiamdclang++ mpicrayCC mpixlC", "", cxx,
     Dialect::gcc, "OMPI_CXX MPICH_CXX I_MPI_CXX"},
    {"mpicc mpigcc mpiicc mpiicx mpiamdclang mpicraycc mpixlc", "", c,
     Dialect::gcc, "OMPI_CC MPICH_CC I_MPI_CC"},
    {"mpifort mpif90 mpif77 mpif08 mpifc mpiifort mpiifx mpiamdflang mpicrayftn mpixlf", "", fortran,
     Dialect::gcc, "OMPI_FC MPICH_FC MPICH_F90 MPICH_F77 I_MPI_FC I_MPI_F90"},
    {"h5c++ h5pc++", "", cxx},
    {"h5cc h5pcc", "", c},
    {"h5fc h5pfc", "", fortran},
    {"flagman-c++", "", cxx, Dialect::gcc, "FLAGMAN_CXX"},
    {"flagman-cc", "", c, Dialect::gcc, "FLAGMAN_CC"},
    {"flagman-fc", "", fortran, Dialect::gcc, "FLAGMAN_FC"},
});
// clang-format on

const Driver* driver_named(std::string_view name) {
  const auto* found = std::ranges::find_if(
      k_drivers, [&](const Driver& driver) { return listed(driver.names, name); });
  return found == k_drivers.end() ? nullptr : found;
}

std::string_view without_version(std::string_view program) {
  llvm::StringRef name = file_name(program);
  for (const llvm::StringRef flavour : {".openmpi", ".mpich", "-mpich", "-posix"}) {
    name.consume_back(flavour);
  }
  const auto [head, tail] = name.rsplit('-');
  return tail.find_first_not_of("0123456789.") == llvm::StringRef::npos ? head : name;
}

} // namespace

std::string_view name_of(Language language) {
  return k_language_names.at(static_cast<size_t>(language));
}

Language language_named(std::string_view name) {
  const auto* found = std::ranges::find(k_language_names, name);
  return found == k_language_names.end() ? none
                                         : static_cast<Language>(found - k_language_names.begin());
}

std::span<const Driver> driver_table() {
  return k_drivers;
}

const Driver* find_driver(std::string_view program) {
  const std::string_view name = without_version(program);
  if (const Driver* driver = driver_named(name)) {
    return driver;
  }
  const bool has_target = std::ranges::count(name, '-') >= 2 && !name.starts_with('-');
  return has_target ? driver_named(name.substr(name.rfind('-') + 1)) : nullptr;
}

std::string_view default_compiler(Language language) {
  if (language == fortran) {
    return "gfortran";
  }
  return language == c ? "cc" : "c++";
}

bool is_cache_or_distributor(std::string_view program) {
  return listed("ccache sccache buildcache distcc icecc", file_name(program));
}

bool is_build_tool(std::string_view program) {
  const std::string_view name = without_version(program);
  return listed(
      "ar ranlib strip nm objcopy objdump ld ld.bfd ld.gold ld.lld as cpp cmake ctest make "
      "gmake ninja meson rm ln mv cp mkdir install touch echo printf true sed awk grep",
      name.substr(name.rfind('-') + 1));
}

} // namespace flagman
