#include "catch.hpp"
#include "planning/toolchain/kokkos.hpp"
#include "planning/toolchain/loader.hpp"

namespace flagman {

TEST_CASE("Kokkos's name for a GPU becomes the compiler's") {
  for (const auto& [macros, expected] : std::initializer_list<std::pair<const char*, const char*>>{
           {"KEPLER KEPLER35", "sm_35"},
           {"AVX2 AMD_ZEN3 AMPERE AMPERE80", "sm_80"},
           {"ADA89", "sm_89"},
           {"ARMV9_GRACE HOPPER HOPPER90", "sm_90"},
           {"BLACKWELL BLACKWELL120", "sm_120"},
           {"RUBIN RUBIN107", "sm_107"},
           {"AMD_GPU AMD_GFX90A", "gfx90a"},
           {"AMD_GFX942_APU", "gfx942"},
           {"VEGA VEGA906", "gfx906"},
           {"NAVI NAVI1030", "gfx1030"},
           {"POWER9 ARMV80 AVX512XEON INTEL_GEN9", ""},
       }) {
    std::string header;
    for (const std::string& macro : split(macros, " ")) {
      header += formatted("#define KOKKOS_ARCH_{}\n", macro);
    }
    CHECK(Kokkos::parse("config.h", header).architecture() == expected);
  }
}

TEST_CASE("the loader's cache gives the best copy that the processor can run") {
  struct Entry {
    std::string name;
    std::string path;
    uint32_t capabilities = 0;
  };
  const std::vector<Entry> entries = {{"liba.so", "/l/glibc-hwcaps/v2/liba.so", 1},
                                      {"liba.so", "/l/glibc-hwcaps/v3/liba.so", 2},
                                      {"liba.so", "/l/glibc-hwcaps/v4/liba.so", 3},
                                      {"liba.so", "/l/liba.so"},
                                      {"libb.so", "/l/libb.so"}};
  std::string cache = "glibc-ld.so.cache1.1";
  const auto add_numbers = [&](std::initializer_list<size_t> numbers) {
    for (const size_t number : numbers) {
      cache += {static_cast<char>(number), static_cast<char>(number >> 8U), 0, 0};
    }
  };
  add_numbers({entries.size(), 0, 0, 0, 0, 0, 0});
  const size_t table_size = cache.size() + (24 * entries.size());
  std::string strings;
  for (const Entry& entry : entries) {
    const size_t name_at = table_size + strings.size();
    add_numbers({0, name_at, name_at + entry.name.size() + 1, 0, entry.capabilities, 0});
    strings += entry.name + '\0' + entry.path + '\0';
  }
  cache += strings;

  const Words subdirectories = {"/glibc-hwcaps/v3", "/glibc-hwcaps/v2", ""};
  const Words expected = {entries[1].path, entries[0].path, entries[3].path};
  CHECK(cached_paths(cache, "liba.so", subdirectories) == expected);
  CHECK(cached_paths("ld.so-1.7.0 and its table" + cache, "liba.so", subdirectories) == expected);
  CHECK(cached_paths(cache, "libc.so", subdirectories).empty());
  for (size_t size = 0; size < table_size; ++size) {
    CHECK(cached_paths(cache.substr(0, size), "liba.so", subdirectories).empty());
  }
}

} // namespace flagman
