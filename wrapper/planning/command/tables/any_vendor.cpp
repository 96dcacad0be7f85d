// Other vendors' options that GCC's table would misread, and that mean nothing else. They serve a
// compiler that is not known, and the classic flang of AOCC and ROCm, which has Clang's banner.
#include "planning/command/tables/table.hpp"

namespace flagman::tables {
namespace {

// clang-format off
constexpr auto k_rows = std::to_array<Option>({
    {.spellings = "-module> -module-dir> | -convert> | -tp=", .repeat = replaces},
    {.spellings = "-real-size>", .sets = "real-size"},
    {.spellings = "-integer-size>", .sets = "integer-size"},
    {.spellings = "-r8", .sets = "real-size=64"},
    {.spellings = "-i8", .sets = "integer-size=64"},
    {"-fp-model= | -assume> | -check?"},
    // Intel's processors, which are no language. Behind nvcc, the host compiler may be Intel's.
    {.spellings = "-xA* -xB* -xC* -xE* -xG* -xH* -xI* -xK* -xM* -xR* -xS* -xT* -xhost -xcore*", .meaning = unknown},
});
// clang-format on

} // namespace

constinit const Table k_any_vendor = Index<k_rows>::table();

} // namespace flagman::tables
