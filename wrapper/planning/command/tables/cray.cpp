// Cray Fortran, from its manual and from the flags that public builds give it. Options are single
// letters, whose value is joined or the next word: -hnoacc is -h noacc.
#include "planning/command/tables/table.hpp"

namespace flagman::tables {
namespace {

// clang-format off
constexpr auto k_rows = std::to_array<Option>({
    // -O takes the level, and also every setting of -h: -O 3,aggress.
    {.spellings = "-O+", .meaning = optimise, .repeat = keywords, .sets = "-O", .values = "[0-9] fast g s z"},
    {.spellings = "-h+ -O+", .repeat = keywords},

    // Each letter is a feature that -e switches on and -d off.
    {.spellings = "-e+", .meaning = preprocess, .repeat = letters, .sets = "feature=on", .values = "P"},
    {.spellings = "-e+", .repeat = letters, .sets = "feature=on"},
    {.spellings = "-d+", .repeat = letters, .sets = "feature=off"},

    {.spellings = "-s+", .sets = "real-size=32", .values = "real32"},
    {.spellings = "-s+", .sets = "real-size=64", .values = "real64"},
    {.spellings = "-s+", .sets = "integer-size=32", .values = "integer32"},
    {.spellings = "-s+", .sets = "integer-size=64", .values = "integer64"},
    {.spellings = "-s+", .values = "default* *_pointer"},
    {.spellings = "-f+", .sets = "source-form", .values = "free fixed"},
    {.spellings = "-fopenmp", .sets = "-h omp=omp"},
    {.spellings = "-fno-openmp", .sets = "-h omp=noomp"},

    // The levels of messages and of debugging, the length of a line, and where modules go.
    {.spellings = "-m+", .repeat = replaces, .values = "[0-4]"},
    {.spellings = "-G+ | -N+ | -J+ | -Q+", .repeat = replaces},
    {.spellings = "-b+", .meaning = output, .repeat = replaces, .sets = "-o"},
    // Each letter is a check at run time.
    {.spellings = "-R+", .repeat = letters},
    // -M silences messages, -r lists, and -x ignores directives.
    {"-M+ | -r+ | -x+ | -K+ | -p+ | -A+ | -Y+"},
    {"-F | -V | -T | -v"},

    // Not -d, -h and so on with a value.
    {"-default64 | -dynamic | -help | -openmp | -rpath>"},
});

constexpr auto k_umbrellas = std::to_array<Umbrella>({
    {.options = "-O[0-3] -Ofast", .overrides = "-hipa? -hfp? -hscalar? -hvector?"},
    {.options = "-sdefault64 -default64", .implies = "-sreal64 -sinteger64"},
});
// clang-format on

} // namespace

constinit const Table k_cray_fortran = Index<k_rows>::table(k_umbrellas);

} // namespace flagman::tables
