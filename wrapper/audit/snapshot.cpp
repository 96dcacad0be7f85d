#include "audit/snapshot.hpp"

#include "audit/command_reader.hpp"
#include "support/paths.hpp"
#include "toolchain/cmake.hpp"
#include "toolchain/loader.hpp"

#include <algorithm>

namespace flagman {
namespace {

uint64_t key_of(const Record& record, std::string_view source) {
  uint64_t key = hash_of(record.directory, family_of(record.asked, source));
  for (const Run& run : record.runs) {
    key = hash_of("", key ^ family_of(run.arguments, source));
  }
  return hash_of(record.toolchain.compiler.version, hash_of(record.toolchain.host.version, key));
}

void add_kokkos(Snapshot& snapshot, const Kokkos& kokkos) {
  snapshot.settings["Kokkos version"] = {kokkos.version};
  for (const std::string& macro : kokkos.macros) {
    if (macro.starts_with("KOKKOS_ENABLE_") || macro.starts_with("KOKKOS_ARCH_")) {
      snapshot.settings["Kokkos options"].insert(macro);
    }
  }
}

// Before Kokkos has been configured to the end, the cache is all there is.
void add_cached_options(Snapshot& snapshot, std::string_view cache) {
  while (!cache.empty()) {
    const auto [name, value] = llvm::StringRef(trim(take_line(cache))).split(":BOOL=");
    if (std::string_view(name).starts_with("Kokkos_") && is_true_to_cmake(value)) {
      snapshot.settings["Kokkos options"].insert(name.upper());
    }
  }
}

} // namespace

Result<Snapshot> Snapshot::take(const std::string& name) {
  Snapshot snapshot = {.input = TRY(Input::open(name))};
  Input& input = snapshot.input;
  Facts facts;
  std::optional<Kokkos> kokkos = input.kokkos();
  std::unordered_map<uint64_t, uint32_t> numbers;
  const auto take_command = [&](const FoundCommand& found) {
    const Record& record = found.record;
    for (size_t i = 0; i < std::max<size_t>(record.sources.size(), 1); ++i) {
      const std::string_view source =
          i < record.sources.size() ? std::string_view(record.sources[i]) : "";
      const auto [entry, is_new] =
          numbers.try_emplace(key_of(record, source), snapshot.families.size());
      if (is_new) {
        snapshot.families.push_back({record_line(record), found.front});
        snapshot.families.back().record.shrink_to_fit();
      }
      // Kokkos is looked for among the first kinds of command, since each search costs many calls.
      if (is_new && !kokkos && numbers.size() <= 200) {
        const Kokkos* used =
            facts.kokkos(Command::parse(record.asked, Dialect::gcc), record.directory);
        kokkos = used != nullptr ? std::optional(*used) : std::nullopt;
      }
      snapshot.entries.push_back({source.empty() ? "" : absolute_path(record.directory, source),
                                  absolute_path(record.directory, record.output), entry->second});
    }
    if (input.kind == Input::Kind::recorded_build && snapshot.settings.empty()) {
      snapshot.settings["machine"] = {record.machine.empty() ? "none" : record.machine};
    }
    return success();
  };
  TRY_STATUS(input.read({.command = take_command, .unchecked = [&](const std::string& reason) {
                           snapshot.unchecked.insert(reason);
                         }}));
  if (input.kind == Input::Kind::log && snapshot.entries.empty()) {
    return fail("{} holds no compile or link commands; {}", input.name, k_verbose_advice);
  }
  kokkos ? add_kokkos(snapshot, *kokkos) : add_cached_options(snapshot, input.cmake_cache());
  for (const LoadedLibrary& library : input.kind == Input::Kind::program
                                          ? TRY(libraries_loaded_by(input.path))
                                          : std::vector<LoadedLibrary>()) {
    snapshot.settings["libraries loaded"].insert(library.name);
  }
  return snapshot;
}

bool Snapshot::has_links() const {
  return std::ranges::any_of(entries, [](const Entry& entry) { return entry.source.empty(); });
}

} // namespace flagman
