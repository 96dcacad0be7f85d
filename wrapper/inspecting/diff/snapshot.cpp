#include "inspecting/diff/snapshot.hpp"

#include "inspecting/diff/single_sources.hpp"
#include "inspecting/ingest/command_reader.hpp"
#include "planning/cmake/cmake.hpp"
#include "planning/cmake/cmake_configuration.hpp"
#include "planning/toolchain/compile_variables.hpp"
#include "planning/toolchain/loader.hpp"
#include "state/recorder.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Kokkos is looked for among the first kinds of command, since each search costs many calls.
constexpr size_t k_families_searched_for_kokkos = 200;

uint64_t key_of(const Record& record) {
  const std::string_view source =
      record.sources.empty() ? std::string_view() : record.sources.front();
  uint64_t key = hash_of(record.directory, family_of(record.asked, source));
  for (const Run& run : record.runs) {
    key = hash_of("", key ^ family_of(run.arguments, source));
  }
  for (const auto& [name, value] : record.environment) {
    key = hash_of(value, hash_of(name, key));
  }
  return hash_of(record.toolchain.compiler.version, hash_of(record.toolchain.host.version, key));
}

// The folder of the first of CMake's objects that the command names.
std::string_view object_folder_of(const Record& record) {
  if (!record.is_link()) {
    return folder_below_target(record.output);
  }
  for (const std::string& word : record.asked) {
    if (word.ends_with(".o")) {
      return folder_below_target(word);
    }
  }
  return "";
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

class SnapshotTaker {
public:
  explicit SnapshotTaker(Snapshot& snapshot)
      : m_snapshot(snapshot), m_facts(snapshot.input), m_kokkos(snapshot.input.kokkos()) {}

  void take_command(const FoundCommand& found) {
    const Record& record = found.record;
    m_facts.assume_circumstances_of(found);
    const uint32_t configuration = configuration_of(record);
    for_each_source(record, m_facts, [&](const Record& single, const std::string& source) {
      m_snapshot.entries.push_back({source, absolute_path(record.directory, record.output),
                                    number_of_family(single, found.prefix), configuration});
    });
  }

  Status finish() {
    const Input& input = m_snapshot.input;
    if (input.kind == Input::Kind::log && m_snapshot.entries.empty()) {
      return fail("{} holds no compile or link commands; {}", input.name, k_verbose_advice);
    }
    if (m_kokkos) {
      add_kokkos(m_snapshot, *m_kokkos);
    } else {
      add_cached_options(m_snapshot, input.cmake_cache());
    }
    if (input.kind == Input::Kind::program) {
      for (const LoadedLibrary& library : TRY(libraries_loaded_by(input.path))) {
        m_snapshot.settings["libraries loaded"].insert(library.name);
      }
    }
    return success();
  }

private:
  uint32_t number_of_family(const Record& record, const LauncherPrefix& prefix) {
    const auto [entry, is_new] = m_families.try_emplace(key_of(record), m_snapshot.families.size());
    if (!is_new) {
      return entry->second;
    }
    m_snapshot.families.push_back({record_line(record, Masking::none), prefix});
    m_snapshot.families.back().record.shrink_to_fit();
    if (!m_kokkos && m_families.size() <= k_families_searched_for_kokkos) {
      if (const Kokkos* used = m_facts.kokkos(m_facts.parse(record.asked), record.directory)) {
        m_kokkos = *used;
      }
    }
    const bool is_masked = std::ranges::any_of(record.asked, holds_mask) ||
                           std::ranges::any_of(record.as_run(), holds_mask);
    if (is_masked) {
      m_snapshot.unchecked.insert(
          formatted("the values that are masked in {}", m_snapshot.input.name));
    }
    take_variables(record);
    return entry->second;
  }

  void take_variables(const Record& record) {
    if (m_snapshot.input.kind != Input::Kind::recorded_build) {
      for (const auto& [name, value] : record.environment) {
        m_snapshot.known_variables.insert(name);
      }
      return;
    }
    if (m_families.size() == 1) {
      m_snapshot.settings["machine"] = {record.machine.empty() ? "none" : record.machine};
      for (const CompileVariable& variable : compile_variables()) {
        m_snapshot.known_variables.emplace(variable.name);
      }
    }
    if (record.release.empty()) {
      std::erase_if(m_snapshot.known_variables,
                    [&](const std::string& name) { return !would_hold_variable(record, name); });
    }
    if (would_hold_variable(record, k_modules_variable)) {
      std::set<std::string>& modules = m_snapshot.settings["modules"];
      for (const std::string& name : split(m_facts.variable(k_modules_variable), ":")) {
        modules.insert(name);
      }
    }
  }

  // All objects in one folder of one directory have the same.
  uint32_t configuration_of(const Record& record) {
    const uint64_t place = hash_of(object_folder_of(record), hash_of(record.directory));
    const auto [entry, is_new] = m_configurations.try_emplace(place);
    if (is_new) {
      Words& names = m_snapshot.configurations;
      const std::string name =
          cmake_configuration(m_facts.parse(record.asked), record.directory, m_facts);
      if (!has(names, name)) {
        names.push_back(name);
      }
      entry->second = static_cast<uint32_t>(std::ranges::find(names, name) - names.begin());
    }
    return entry->second;
  }

  Snapshot& m_snapshot;
  PastFacts m_facts;
  std::optional<Kokkos> m_kokkos;
  std::unordered_map<uint64_t, uint32_t> m_families;
  std::unordered_map<uint64_t, uint32_t> m_configurations;
};

} // namespace

Result<Snapshot> Snapshot::take(const std::string& name) {
  Snapshot snapshot = {.input = TRY(Input::open(name))};
  SnapshotTaker taker(snapshot);
  TRY_STATUS(snapshot.input.read({
      .command =
          [&](const FoundCommand& found) {
            taker.take_command(found);
            return success();
          },
      .unchecked = [&](const std::string& reason) { snapshot.unchecked.insert(reason); },
  }));
  TRY_STATUS(taker.finish());
  return snapshot;
}

bool Snapshot::has_links() const {
  return std::ranges::any_of(entries, [](const Entry& entry) { return entry.source.empty(); });
}

} // namespace flagman
