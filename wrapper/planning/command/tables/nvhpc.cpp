// What NVIDIA's HPC compilers, once PGI's, have beyond GCC's options. From their reference guide
// and from the flags that public builds give them.
#include "planning/command/tables/table.hpp"

namespace flagman::tables {
namespace {

// clang-format off
constexpr auto k_rows = std::to_array<Option>({
    {.spellings = "-O", .meaning = optimise, .repeat = replaces, .sets = "-O=2"},
    {.spellings = "-dryrun | -# | -help", .meaning = query},
    {.spellings = "-F", .meaning = preprocess},
    {.spellings = "-gpu=* | -ta=*", .meaning = gpu_target},
    {.spellings = "-tp= | -rc>", .repeat = replaces},
    // Modules are read from all of these.
    {"-module>"},
    {.spellings = "-soname>", .route = link},
    {.spellings = "-Werror>", .values = "all-warnings"},
    {"--diag_suppress= | --diag_warning= | --diag_error= | --diag_remark= | --preinclude= | --gcc-toolchain="},

    {.spellings = "-r4", .sets = "real-size=32"},
    {.spellings = "-r8 -Mr8", .sets = "real-size=64"},
    {.spellings = "-i2", .sets = "integer-size=16"},
    {.spellings = "-i4", .sets = "integer-size=32"},
    {.spellings = "-i8", .sets = "integer-size=64"},
    {.spellings = "-Mfree -Mfreeform", .sets = "source-form=free"},
    {.spellings = "-Mfixed -Mnofree -Mnofreeform", .sets = "source-form=fixed"},

    // These take no value and stop nothing, whatever they mean to GCC or nvcc.
    {"-cuda -Mcuda | -A | -C | -time | -traceback | -byteswapio | -gopt | -fast | -acc | -mp"},
});

constexpr auto k_umbrellas = std::to_array<Umbrella>({
    {.options = "-fast", .implies = "-O2 -Mvect -Mflushz", .overrides = "-Mvect=* -M*unroll* -M*lre -M*pre"},
    {.options = "-O[2-4] -Ofast", .overrides = "-M*vect*"},
    {.options = "-module=*", .overrides = "-module=*"},
});
// clang-format on

} // namespace

constinit const Table k_nvhpc = Index<k_rows>::table(k_umbrellas);

} // namespace flagman::tables
