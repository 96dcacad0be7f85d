#include "toolchain/kokkos.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <array>

namespace flagman {

std::optional<Kokkos> Kokkos::read(const std::string& header) {
  const std::optional<std::string> text = optional_of(read_file(header, k_mebibyte));
  if (!text) {
    return std::nullopt;
  }
  Kokkos kokkos = {.header = header};
  for (const std::string& line : split(without_bom(*text), "\n")) {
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

std::string_view Kokkos::gpu() const {
  for (const std::string_view backend : {"cuda", "hip", "sycl"}) {
    if (has(macros, "KOKKOS_ENABLE_" + llvm::StringRef(backend).upper())) {
      return backend;
    }
  }
  return "";
}

std::string Kokkos::architecture() const {
  constexpr std::string_view nvidia =
      "KEPLER MAXWELL PASCAL VOLTA TURING AMPERE ADA HOPPER BLACKWELL";
  for (llvm::StringRef name : macros) {
    if (!name.consume_front("KOKKOS_ARCH_")) {
      continue;
    }
    const llvm::StringRef family = name.take_until(llvm::isDigit);
    const std::string number = name.substr(family.size()).split('_').first.lower();
    if (!number.empty() && listed(nvidia, family)) {
      return "sm_" + number;
    }
    if (!number.empty() && listed("AMD_GFX VEGA NAVI", family)) {
      return "gfx" + number;
    }
  }
  return "";
}

std::optional<bool> Kokkos::is_shared() const {
  // An install, one with its headers in a folder of their own, and a build tree.
  constexpr std::array places = {"../lib", "../lib64", "../../lib", "../../lib64", "core/src"};
  const std::string_view directory = parent_path(header);
  for (const std::string_view place : places) {
    const std::string stem = formatted("{}/{}/libkokkoscore", directory, place);
    if (file_status(stem + ".so")) {
      return true;
    }
    if (file_status(stem + ".a")) {
      return false;
    }
  }
  return std::nullopt;
}

} // namespace flagman
