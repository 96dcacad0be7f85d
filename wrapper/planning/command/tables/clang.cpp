// What Clang has beyond GCC's options. hipcc, amdclang and Cray's C and C++ are Clangs too.
// A test holds this against the installed Clang.
#include "planning/command/tables/table.hpp"

namespace flagman::tables {
namespace {

// clang-format off
constexpr auto k_rows = std::to_array<Option>({
    // GPUs.
    {.spellings = "--offload-arch=* --cuda-gpu-arch=* --amdgpu-target=*", .meaning = gpu_target},
    {.spellings = "-fsycl-targets=*", .meaning = gpu_target, .repeat = replaces},
    {.spellings = "-fgpu-rdc -fcuda-rdc | -fno-gpu-rdc -fno-cuda-rdc", .meaning = relocatable},
    {.spellings = "--cuda-path=* | --rocm-path=*", .repeat = replaces},

    // These own the next word, which is for another tool or for the GPU.
    {.spellings = "-Xclang> | -Xclangas> | -Xflang> | -Xanalyzer> | -mllvm> | -mmlir>", .repeat = sequence},
    {.spellings = "-Xarch_% | -Xoffload-linker% | -Xopenmp-target% | -Xsycl-target-% | -Xs>", .repeat = sequence},
    {.spellings = "-Xcuda-ptxas> | -Xcuda-fatbinary>", .repeat = sequence},

    {.spellings = "-target> --target=* | -stdlib=* | -resource-dir= | -working-directory=", .repeat = replaces},

    // The rest of the options that take the next word.
    {"-include-pch> | -isystem-after+ | -cxx-isystem+ | -stdlib++-isystem+ | -iwithsysroot+"},
    {"-iframework+ | -iframeworkwithsysroot+ | -iapinotes-modules+ | -ivfsoverlay+ -vfsoverlay+"},
    {"-MJ+ | -dependency-file> | -dependency-dot> | -module-dependency-dir> | -fmodules-user-build-path>"},
    {"--config= | -serialize-diagnostics> --serialize-diagnostics> | --analyzer-output+"},
    {"-G> | -b> | -meabi> | -mthread-model> | -dsym-dir+ | -hlsl-entry> | -arcmt-migrate-report-output>"},
    {"--system-header-prefix= | --no-system-header-prefix= | -fdebug-compilation-dir="},
    {"-fnew-alignment= | -ftrapv-handler= | -fxray-instruction-threshold?"},
    {"-darwin-target-variant> | -darwin-target-variant-triple> | -fexperimental-openacc-macro-override="},

    // Not GCC's -R, -o and -u with a value.
    {"-R* | -object | -object-file-name= | -objcmt-* | -unwindlib=*"},
});

constexpr auto k_umbrellas = std::to_array<Umbrella>({
    // A later -fno-fast-math would draw a warning.
    {.options = "-ffp-model=fast -ffp-model=aggressive", .implies = "-ffast-math", .is_shorthand = true},
    {.options = "-ffast-math", .implies = "-fno-honor-nans -fno-honor-infinities -fapprox-func"},
    {.options = "-Ofast -f*fast-math -f*unsafe-math-optimizations -f*finite-math-only -ffp-model=*",
     .overrides = "-f*math* -f*signed-zeros -f*honor-* -f*approx-func -ffp-* -fdenormal-fp-math=*"},
    {.options = "-f*honor-*", .overrides = "-f*finite-math-only"},
    // Unlike GCC, Clang lets a level or a group of warnings override what stands before it.
    {.options = "-O*", .overrides = "-f*vectorize"},
    {.options = "-Ofast", .overrides = "-f*strict-aliasing"},
    {.options = "-Wall -Wextra -Wmost -Wunused -Wconversion -Wshadow-all -Wdeprecated", .overrides = "-Wno-*"},
    {.options = "-Wno-all -Wno-extra -Wno-most -Wno-unused -Wno-conversion -Wno-everything", .overrides = "-W[!n]*"},
    {.options = "-Xarch_host*", .overrides = "-[OfmWg]*"},
});

// LLVM flang has Clang's driver, and adds little to it. A test holds this against the real one.
constexpr auto k_flang_rows = std::to_array<Option>({
    // Two different directories are an error, and CMake writes -module-dirDIR.
    {.spellings = "-module-dir+ -J+", .repeat = replaces},
});
// clang-format on

} // namespace

constinit const Table k_clang = Index<k_rows>::table(k_umbrellas);
constinit const Table k_flang = Index<k_flang_rows>::table();

} // namespace flagman::tables
