// Intel's compilers. Tests hold these against the real ifx and icpx. ifort, icc and icpc follow
// their manuals, and differ only in options that the newer ones lack.
#include "planning/command/tables/table.hpp"

namespace flagman::tables {
namespace {

// clang-format off
// What Fortran, C and C++ share.
constexpr auto k_intel_rows = std::to_array<Option>({
    {.spellings = "-O", .meaning = optimise, .repeat = replaces, .sets = "-O=2"},
    {.spellings = "-march=*", .repeat = replaces, .sets = "processor"},
    {.spellings = "-ax*", .repeat = replaces},
    // The first three replace each other. `source`, `except` and `consistent` add to them.
    {.spellings = "-fp-model=", .repeat = replaces, .values = "precise strict fast fast=?"},
    {.spellings = "-fp-model=", .sets = "fp-exceptions", .values = "except no-except"},
    {"-fp-model="},
    {.spellings = "-fp-speculation=* | -qopt-streaming-stores= -opt-streaming-stores=", .repeat = replaces},
    {.spellings = "-debug?", .repeat = keywords},
    {"-diag-disable= | -diag-enable= | -diag-error= | -diag-warning= | -diag-remark="},
    {.spellings = "-mllvm> | -mllvm-lto> | -Xassembler> | -Xarch_% | -Xs>", .repeat = sequence},
    {.spellings = "-Xopenmp-target% | -Xsycl-target-%", .repeat = sequence},
    {.spellings = "-help | -dryrun", .meaning = query},
    {.spellings = "-EP", .meaning = preprocess},
    {.spellings = "-static-intel | -shared-intel", .route = link},
    // Not -o, -u, -l and so on with a value.
    {.spellings = "-unroll* -use-* -openmp* -opt-* -offload* -override-limits -logo -list*", .meaning = unknown},
});

constexpr auto k_intel_umbrellas = std::to_array<Umbrella>({
    // A later level lowers only the level of -fast. In icpx 2025.3, its -xHost beats a later -march.
    {.options = "-fast", .implies = "-O3 -ipo -no-prec-div -xHost -fp-model=fast=2 -ffast-math",
     .overrides = "-fp-model=*", .outranks = "-march=*"},
    {.options = "-Ofast -fp-model=fast=2", .implies = "-ffast-math"},
    {.options = "-Ofast", .overrides = "-fp-model=* -prec-div"},
    {.options = "-fp-model=consistent", .overrides = "-fp-model=* -fma -f*fast-math"},
    {.options = "-fp-model=fast* -fp-model=precise -fp-model=strict",
     .overrides = "-fp-model=consistent -f*math* -f*honor-* -ffp-* -*-fma -fma"},
    {.options = "-f*fast-math -ffp-model=*", .overrides = "-fp-model=*"},
});

// Intel Fortran has few of GCC's options, and ignores the others with a warning.
constexpr auto k_intel_fortran_rows = std::to_array<Option>({
    // Where to stop, and files.
    {.spellings = "-P -preprocess-only", .meaning = preprocess},
    {.spellings = "-syntax-only", .meaning = syntax_only},
    {.spellings = "-Tf+", .meaning = input},
    {.spellings = "-Fo*", .meaning = output, .repeat = replaces, .sets = "-o"},
    {.spellings = "-gen-dep=*", .meaning = write_dependencies},
    // Modules are written to the last of these, but read from all.
    {"-module>"},

    // There is no -x LANGUAGE.
    {.spellings = "-x*", .repeat = replaces, .sets = "processor"},
    {.spellings = "-arch?", .sets = "processor"},

    // Sizes and forms.
    {.spellings = "-real-size?", .repeat = replaces, .sets = "real-size"},
    {.spellings = "-r4", .sets = "real-size=32"},
    {.spellings = "-r8 -autodouble", .sets = "real-size=64"},
    {.spellings = "-r16", .sets = "real-size=128"},
    {.spellings = "-integer-size?", .repeat = replaces, .sets = "integer-size"},
    {.spellings = "-i2", .sets = "integer-size=16"},
    {.spellings = "-i4", .sets = "integer-size=32"},
    {.spellings = "-i8", .sets = "integer-size=64"},
    {.spellings = "-double-size>", .repeat = replaces, .sets = "double-size"},
    {.spellings = "-free -FR -nofixed", .sets = "source-form=free"},
    {.spellings = "-fixed -FI -nofree", .sets = "source-form=fixed"},
    {.spellings = "-qopenmp -fiopenmp -fopenmp", .sets = "openmp=on"},
    {.spellings = "-qno-openmp -fno-iopenmp -fno-openmp", .sets = "openmp=off"},

    // ifx refuses "=" with most of these, so an edit keeps the spelling that it was given.
    {.spellings = "-assume> | -fpscomp? | -allow> | -check? | -warn? | -align? | -init=*", .repeat = keywords},
    {.spellings = "-convert> | -names> | -ccdefault> | -reentrancy? | -rounding-mode>", .repeat = replaces},
    {.spellings = "-error-limit? | -diag-error-limit? | -mcmodel? | -fpe* | -fpe-all=*", .repeat = replaces},
    {.spellings = "-stand? | -heap-arrays? | -extend-source? | -qopt-report? | -debug-parameters?", .repeat = replaces},
    {.spellings = "-fp-speculation= | -fvisibility= | -fopenmp-targets= | -fsycl-device-code-split=", .repeat = replaces},
    {"-qopt-report-file= | -qopt-report-phase= | -qopt-report-routine= | -fsanitize="},
    {"-gen-interfaces? | -watch? | -Qinstall> | -dyncom+ | -B+"},
    {.spellings = "-show>", .repeat = keywords, .values = "*include* *map* *options* all none"},

    {.spellings = "-T+ | -h> | -z> | -dynamic-linker+ | -fuse-ld=", .route = link},
    // Not -D and -o with a value.
    {"-DD | -onetrip"},
});

constexpr auto k_intel_fortran_umbrellas = std::to_array<Umbrella>({
    {.options = "-check -check=all -check=none -nocheck", .overrides = "-check=* -C[ABU]"},
    {.options = "-warn -warn=all -warn=none -nowarn", .overrides = "-warn=*"},
    {.options = "-check=*", .overrides = "-check=all -check=none -nocheck"},
    {.options = "-warn=*", .overrides = "-warn=all -warn=none -nowarn"},
    {.options = "-module=*", .overrides = "-module=*"},
});

// Intel C and C++ have Clang's options too.
constexpr auto k_intel_c_rows = std::to_array<Option>({
    // With any other value, -x names a language.
    {.spellings = "-x+", .repeat = replaces, .sets = "processor",
     .values = "[A-Z]* host core* common* atom* sse* ssse* avx* *bridge *well *lake* *mont* *rapids* *forest *ridge"},
    {"-pch-use> | -pc> | -iexternal+ | -ivfsoverlay-lib+ | -fsycl-default-sub-group-size="},
});
// clang-format on

} // namespace

constinit const Table k_intel = Index<k_intel_rows>::table(k_intel_umbrellas);
constinit const Table k_intel_fortran =
    Index<k_intel_fortran_rows>::table(k_intel_fortran_umbrellas);
constinit const Table k_intel_c = Index<k_intel_c_rows>::table();

} // namespace flagman::tables
