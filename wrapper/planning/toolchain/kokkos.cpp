#include "planning/toolchain/kokkos.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>

namespace flagman {
namespace {

// Kokkos names a GPU by its family and its number: KOKKOS_ARCH_HOPPER90 is the compiler's sm_90.
struct GpuFamily {
  std::string_view in_kokkos;
  std::string_view in_compiler;
};

constexpr auto k_gpu_families = std::to_array<GpuFamily>({
    {"KEPLER", "sm_"},
    {"MAXWELL", "sm_"},
    {"PASCAL", "sm_"},
    {"VOLTA", "sm_"},
    {"TURING", "sm_"},
    {"AMPERE", "sm_"},
    {"ADA", "sm_"},
    {"HOPPER", "sm_"},
    {"BLACKWELL", "sm_"},
    {"RUBIN", "sm_"},
    {"AMD_GFX", "gfx"},
    {"VEGA", "gfx"},
    {"NAVI", "gfx"},
});

} // namespace

std::optional<Kokkos> Kokkos::read(const std::string& header) {
  const std::optional<std::string> text = optional_of(read_file(header, k_mebibyte));
  return text ? std::optional(parse(header, *text)) : std::nullopt;
}

Kokkos Kokkos::parse(std::string header, std::string_view text) {
  Kokkos kokkos = {.header = std::move(header)};
  for (const std::string& line : split(without_bom(text), "\n")) {
    const Words words = trim(line).starts_with('#') ? split(line, "# \t\r") : Words{};
    if (words.size() < 2 || words[0] != "define") {
      continue;
    }
    kokkos.macros.push_back(words[1]);
    unsigned number = 0;
    if (words[1] == "KOKKOS_VERSION" && words.size() > 2 &&
        llvm::to_integer(words[2], number, 10)) {
      kokkos.version = formatted("{}.{}.{:02}", number / 10000, number / 100 % 100, number % 100);
    }
  }
  return kokkos;
}

std::optional<Kokkos> Kokkos::under(std::string_view directory) {
  std::optional<Kokkos> kokkos;
  for (const char* place : {".", "include", "include/kokkos", "include/trilinos"}) {
    kokkos = kokkos ? kokkos : read(absolute_path(join_path(directory, place), k_kokkos_header));
  }
  return kokkos;
}

GpuKind Kokkos::gpu() const {
  for (const GpuKind backend : {GpuKind::cuda, GpuKind::hip, GpuKind::sycl}) {
    if (has(macros, "KOKKOS_ENABLE_" + llvm::StringRef(name_of(backend)).upper())) {
      return backend;
    }
  }
  return GpuKind::none;
}

std::string Kokkos::architecture() const {
  for (llvm::StringRef name : macros) {
    if (!name.consume_front("KOKKOS_ARCH_")) {
      continue;
    }
    const llvm::StringRef family = name.take_until(llvm::isDigit);
    const std::string number = name.substr(family.size()).split('_').first.lower();
    const auto* known =
        std::ranges::find(k_gpu_families, std::string_view(family), &GpuFamily::in_kokkos);
    if (!number.empty() && known != k_gpu_families.end()) {
      return formatted("{}{}", known->in_compiler, number);
    }
  }
  return "";
}

} // namespace flagman
