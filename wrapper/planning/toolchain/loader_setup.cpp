#include "planning/toolchain/loader_setup.hpp"

#include "support/paths.hpp"
#include "support/process/process.hpp"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Endian.h>

#include <algorithm>
#include <map>

namespace flagman {
namespace {

// Directories that cannot exist, and by which the three answers are told apart.
constexpr std::string_view k_plain_probe = "/dev/null/plain";
constexpr std::string_view k_lib_probe = "/dev/null/lib/";
constexpr std::string_view k_platform_probe = "/dev/null/platform/";

// The directories of the first line like " search path=/a:/b\t\t(LD_LIBRARY_PATH)" with `label`.
Words searched_for(std::string_view trace, std::string_view label) {
  while (!trace.empty()) {
    const llvm::StringRef path = llvm::StringRef(take_line(trace)).split("search path=").second;
    if (std::string_view(path).ends_with(label)) {
      return split(std::string_view(path.split('\t').first), ":");
    }
  }
  return {};
}

// The layout of ld.so.cache since glibc 2.2. Before 2.32, an older table stands in front of it.
constexpr std::string_view k_cache_magic = "glibc-ld.so.cache1.1";
constexpr size_t k_cache_header_size = 48;
constexpr size_t k_cache_entry_size = 24;
constexpr size_t k_entry_name = 4;
constexpr size_t k_entry_path = 8;
constexpr size_t k_entry_capabilities = 16;

} // namespace

LoaderSetup LoaderSetup::of_this_machine() {
  const std::string probes =
      formatted("{}:{}$LIB:{}$PLATFORM", k_plain_probe, k_lib_probe, k_platform_probe);
  const std::string trace = ask({.path = "/bin/true",
                                 .words = {"true"},
                                 .environment = {{"LD_DEBUG", "libs"},
                                                 {"LD_DEBUG_OUTPUT", std::nullopt},
                                                 {"LD_AUDIT", std::nullopt},
                                                 {"LD_LIBRARY_PATH", probes},
                                                 {"LD_PRELOAD", "no-such-library.so"}}})
                                .value_or("");
  LoaderSetup setup;
  Words subdirectories;
  // Each directory comes after its subdirectories, so the last match is the bare one.
  for (const std::string& tried : searched_for(trace, "(LD_LIBRARY_PATH)")) {
    llvm::StringRef rest = tried;
    if (rest.consume_front(k_plain_probe)) {
      subdirectories.push_back(rest.str());
    } else if (rest.consume_front(k_lib_probe)) {
      setup.lib = rest;
    } else if (rest.consume_front(k_platform_probe)) {
      setup.platform = rest;
    }
  }
  const Words system = searched_for(trace, "(system search path)");
  if (subdirectories.empty() || system.empty()) {
    return setup;
  }
  setup.system_directories.clear();
  for (size_t end = subdirectories.size(); end <= system.size(); end += subdirectories.size()) {
    setup.system_directories.push_back(system[end - 1]);
  }
  setup.subdirectories = std::move(subdirectories);
  return setup;
}

Words cached_paths(std::string_view cache, std::string_view name,
                   std::span<const std::string> subdirectories) {
  using llvm::support::endian::read32le;
  using llvm::support::endian::read64le;
  const llvm::StringRef table = llvm::StringRef(cache).substr(cache.find(k_cache_magic));
  if (table.size() < k_cache_header_size) {
    return {};
  }
  const size_t count = std::min<size_t>(read32le(table.data() + k_cache_magic.size()),
                                        (table.size() - k_cache_header_size) / k_cache_entry_size);
  std::multimap<ptrdiff_t, std::string_view> by_rank;
  for (size_t i = 0; i < count; ++i) {
    const char* entry = table.data() + k_cache_header_size + (i * k_cache_entry_size);
    const auto text_at = [&](size_t field) -> std::string_view {
      return table.substr(read32le(entry + field)).split('\0').first;
    };
    if (text_at(k_entry_name) != name) {
      continue;
    }
    const std::string_view path = text_at(k_entry_path);
    const bool suits_any_processor = read64le(entry + k_entry_capabilities) == 0;
    const auto place = std::ranges::find_if(subdirectories, [&](const std::string& subdirectory) {
      return subdirectory.empty() == suits_any_processor &&
             parent_path(path).ends_with(subdirectory);
    });
    if (place != subdirectories.end()) {
      by_rank.emplace(place - subdirectories.begin(), path);
    }
  }
  Words paths;
  for (const auto& [rank, path] : by_rank) {
    paths.emplace_back(path);
  }
  return paths;
}

} // namespace flagman
