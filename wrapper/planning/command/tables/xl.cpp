// IBM's XL compilers, from their manuals and from the flags that public builds give them. Nearly
// all is -qNAME or -qNAME=VALUE in one word, which needs no row.
#include "planning/command/tables/table.hpp"

namespace flagman::tables {
namespace {

// clang-format off
constexpr auto k_xl_rows = std::to_array<Option>({
    {.spellings = "-O -qoptimize", .meaning = optimise, .repeat = replaces, .sets = "-O=2"},
    {.spellings = "-qoptimize=*", .meaning = optimise, .repeat = replaces, .sets = "-O"},
    {.spellings = "-qnoopt -qnooptimize", .meaning = optimise, .repeat = replaces, .sets = "-O=0"},
    {.spellings = "-qversion* | -qhelp | -#", .meaning = query},
    {.spellings = "-qmakedep -qmakedep=gcc -M", .meaning = write_dependencies},
    {.spellings = "-qoptfile=*", .meaning = options_file},
    {.spellings = "-qarch=* | -qtune=* | -qmaxmem=* | -F*", .repeat = replaces},
    {.spellings = "-qmkshrobj*", .route = link},
});

constexpr auto k_xl_umbrellas = std::to_array<Umbrella>({
    {.options = "-O[3-5]", .overrides = "-q*strict* -q*hot* -q*ipa*"},
    {.options = "-O[45]", .overrides = "-qarch=* -qtune=*"},
});

constexpr auto k_xl_fortran_rows = std::to_array<Option>({
    {.spellings = "-WF,*", .meaning = for_preprocessor},
    {.spellings = "-qnoobject", .meaning = syntax_only},
    {.spellings = "-MT+", .meaning = dependency_target},
    {.spellings = "-qmoddir=* | -qufmt=*", .repeat = replaces},
    {.spellings = "-qrealsize=4", .sets = "real-size=32"},
    {.spellings = "-qrealsize=8", .sets = "real-size=64"},
    {.spellings = "-qintsize=2", .sets = "integer-size=16"},
    {.spellings = "-qintsize=4", .sets = "integer-size=32"},
    {.spellings = "-qintsize=8", .sets = "integer-size=64"},
    // Alone, -D compiles debug lines, -U keeps the case of names, and -u ends implicit typing.
    {"-D | -U | -u"},
});
// clang-format on

} // namespace

constinit const Table k_xl = Index<k_xl_rows>::table(k_xl_umbrellas);
constinit const Table k_xl_fortran = Index<k_xl_fortran_rows>::table();

} // namespace flagman::tables
