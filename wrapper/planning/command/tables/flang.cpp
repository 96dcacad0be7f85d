// LLVM flang has Clang's driver, and adds little to it. A test holds this against the real one.
#include "planning/command/tables/table.hpp"

namespace flagman::tables {
namespace {

// clang-format off
constexpr auto k_rows = std::to_array<Option>({
    // Two different directories are an error, and CMake writes -module-dirDIR.
    {.spellings = "-module-dir+ -J+", .repeat = replaces},
});
// clang-format on

} // namespace

constinit const Table k_flang = Index<k_rows>::table();

} // namespace flagman::tables
