#include "inspecting/diff/snapshot.hpp"

#include "inspecting/diff/traces.hpp"
#include "inspecting/ingest/command_reader.hpp"
#include "inspecting/ingest/redactor.hpp"
#include "planning/cmake/cmake.hpp"
#include "planning/cmake/cmake_configuration.hpp"
#include "planning/plan/unity.hpp"
#include "planning/toolchain/compile_variables.hpp"
#include "planning/toolchain/loader.hpp"
#include "state/footprint.hpp"
#include "state/recorder.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <unordered_map>

namespace flagman {
namespace {

// Kokkos is looked for among the first kinds of command, since each search costs many calls.
constexpr size_t k_families_searched_for_kokkos = 200;

// Gets a record with at most one source, and the absolute path of the file that it stands for.
using SingleSourceSink = llvm::function_ref<void(const Record& single, const std::string& source)>;

// A command without its sources, into which any one of them can be put back. Its place matters,
// since -x holds for the files after it.
class CommandWithoutSources {
public:
  CommandWithoutSources(const Words& words, const Words& sources) {
    for (const std::string& source : sources) {
      m_places[source] = SIZE_MAX;
    }
    for (const std::string& word : words) {
      if (const auto source = m_places.find(word); source != m_places.end()) {
        source->second = m_words.size();
      } else {
        m_words.push_back(word);
      }
    }
  }

  Words with(const std::string& source) const {
    Words words = m_words;
    const size_t place = std::min(m_places.at(source), words.size());
    words.insert(words.begin() + static_cast<ptrdiff_t>(place), source);
    return words;
  }

private:
  Words m_words;
  std::unordered_map<std::string_view, size_t> m_places;
};

// All that a comparison needs of a record, but for its commands and its sources.
Record circumstances_of(const Record& record) {
  return {.directory = record.directory,
          .step = record.step,
          .output = record.output,
          .language = record.language,
          .wrapper = record.wrapper,
          .rules = record.rules,
          .release = record.release,
          .machine = record.machine,
          .toolchain = record.toolchain,
          .environment = record.environment,
          .freshness = lasting_part(record.freshness)};
}

void take_several(const Record& record, SingleSourceSink sink) {
  std::unordered_map<std::string_view, const Run*> own_runs;
  for (const Run& run : record.runs) {
    own_runs.emplace(run.source, &run);
  }
  const CommandWithoutSources asked(record.asked, record.sources);
  const CommandWithoutSources shared_run(record.as_run(), record.sources);
  Record single = circumstances_of(record);
  for (const std::string& source : record.sources) {
    single.sources = {source};
    single.asked = asked.with(source);
    if (const auto own = own_runs.find(source); own != own_runs.end()) {
      single.runs = {*own->second};
    } else if (!record.runs.empty()) {
      single.runs = {{shared_run.with(source), source}};
    }
    sink(single, absolute_path(record.directory, source));
  }
}

// A batch whose members have different rules is compiled in parts, each with a source of its own.
// Returns false when the members are not known.
bool take_members(const Record& record, PastFacts& facts, SingleSourceSink sink) {
  const Command asked = facts.parse(record.asked);
  bool has_members = false;
  const auto take_part = [&](const Record& part, const std::string& source) {
    for (const std::string& member : members_of(record, source, asked, facts)) {
      has_members = true;
      sink(part, member);
    }
  };
  if (record.runs.size() < 2) {
    take_part(record, record.sources.front());
    return has_members;
  }
  Record part = record;
  for (const Run& run : record.runs) {
    if (!run.source.empty()) {
      part.runs = {run};
      take_part(part, run.source);
    }
  }
  return has_members;
}

// Passes on each source of `record`, and each member of a unity source, with the command as it was
// for that file. A link is passed on as it is. The time is linear in the number of sources.
void for_each_source(const Record& record, PastFacts& facts, SingleSourceSink sink) {
  if (record.sources.empty()) {
    sink(record, "");
    return;
  }
  if (record.sources.size() > 1) {
    take_several(record, sink);
    return;
  }
  const std::string source = absolute_path(record.directory, record.sources.front());
  if (!is_unity_source(source) || !take_members(record, facts, sink)) {
    sink(record, source);
  }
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
  snapshot.settings[std::string(k_kokkos_version_topic)] = {kokkos.version};
  for (const std::string& macro : kokkos.macros) {
    if (macro.starts_with("KOKKOS_ENABLE_") || macro.starts_with("KOKKOS_ARCH_")) {
      snapshot.settings[std::string(k_kokkos_options_topic)].insert(macro);
    }
  }
}

// Before Kokkos has been configured to the end, the cache is all there is.
void add_cached_options(Snapshot& snapshot, std::string_view cache) {
  while (!cache.empty()) {
    const auto [name, value] = llvm::StringRef(trim(take_line(cache))).split(":BOOL=");
    if (std::string_view(name).starts_with("Kokkos_") && is_true_to_cmake(value)) {
      snapshot.settings[std::string(k_kokkos_options_topic)].insert(name.upper());
    }
  }
}

// A file of debug information has no list of them.
void add_libraries(Snapshot& snapshot) {
  const auto libraries = optional_of(libraries_loaded_by(snapshot.input.path));
  if (!libraries) {
    snapshot.unchecked.insert(formatted("the libraries that {} loads", snapshot.input.name));
    return;
  }
  std::set<std::string>& names = snapshot.settings["libraries loaded"];
  for (const LoadedLibrary& library : *libraries) {
    names.insert(library.name);
  }
}

bool is_redacted(const Input& input) {
  return input.records && input.records->is_redacted();
}

class SnapshotTaker {
public:
  // `meets_redacted` says that one of the two inputs is a bundle or a stamp. Such a one has other
  // words for its user and its secrets.
  SnapshotTaker(Snapshot& snapshot, bool meets_redacted)
      : m_snapshot(snapshot), m_facts(snapshot.input), m_kokkos(snapshot.input.kokkos()),
        m_moves(snapshot.input.records ? snapshot.input.records->path : "") {
    if (meets_redacted && !is_redacted(snapshot.input)) {
      m_redactor.emplace();
    }
  }

  Status take_command(const FoundCommand& found) {
    const Record& record = found.record;
    if (m_moves.has_moved(record)) {
      Record here = record;
      m_moves.follow(here);
      return take_command({here, found.prefix});
    }
    m_facts.recall_circumstances_of(found);
    const uint32_t configuration = configuration_of(record);
    const auto take = [&](const Record& single, const std::string& source) {
      const uint32_t family = number_of_family(single, found.prefix);
      m_snapshot.entries.push_back({as_compared(source),
                                    as_compared(absolute_path(record.directory, record.output)),
                                    family, configuration, record.step == Step::preprocess});
    };
    for_each_source(record, m_facts, take);
    if (!record.commit.empty()) {
      m_snapshot.commit = record.commit;
    }
    return success();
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
      add_libraries(m_snapshot);
    }
    if (input.records && input.records->stamp) {
      for (const auto& [name, id] : input.records->stamp->libraries) {
        m_snapshot.settings[formatted("{}{}", k_library_stamp_topic, name)] = {id};
      }
    }
    return success();
  }

private:
  std::string as_compared(const std::string& path) const {
    return m_redactor ? m_redactor->text(path) : path;
  }

  uint32_t number_of_family(const Record& record, const LauncherPrefix& prefix) {
    const auto [entry, is_new] =
        m_families.try_emplace(effect_family_of(record), m_snapshot.families.size());
    if (!is_new) {
      return entry->second;
    }
    if (m_redactor) {
      m_redactor->learn_from(record);
    }
    m_snapshot.families.push_back(
        {m_redactor ? m_redactor->line_of(record) : line_to_compare(record), prefix});
    m_snapshot.families.back().record.shrink_to_fit();
    if (m_snapshot.input.is_of_elsewhere()) { // the header that is there now may be another
      if (!record.toolchain.kokkos.empty()) {
        m_snapshot.settings[std::string(k_kokkos_version_topic)] = {record.toolchain.kokkos};
      }
    } else if (!m_kokkos && m_families.size() <= k_families_searched_for_kokkos) {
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
    if (!m_snapshot.input.records) {
      for (const auto& [name, value] : record.environment) {
        m_snapshot.known_variables.insert(name);
      }
      return;
    }
    if (m_families.size() == 1) {
      for (const CompileVariable& variable : compile_variables()) {
        m_snapshot.known_variables.emplace(variable.name);
      }
    }
    if (record.release.empty()) {
      std::erase_if(m_snapshot.known_variables,
                    [&](const std::string& name) { return !would_hold_variable(record, name); });
    }
    add_settings(m_snapshot.settings, record);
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
  Moves m_moves;
  std::optional<Redactor> m_redactor;
  std::unordered_map<uint64_t, uint32_t> m_families;
  std::unordered_map<uint64_t, uint32_t> m_configurations;
};

Result<Snapshot> take(Input input, bool meets_redacted, bool by_traces) {
  if (by_traces) {
    input.records.reset();
  }
  Snapshot snapshot = {.input = std::move(input), .has_traces = by_traces};
  SnapshotTaker taker(snapshot, meets_redacted && !by_traces);
  const InputSink sink = {
      .command = std::bind_front(&SnapshotTaker::take_command, &taker),
      .preprocessing =
          [&](const FoundCommand& found) {
            return makes_a_source(found.record) ? taker.take_command(found) : success();
          },
      .unchecked = [&](const std::string& reason) { snapshot.unchecked.insert(reason); },
  };
  TRY_STATUS(by_traces ? read_traces(snapshot.input, sink, snapshot.settings)
                       : snapshot.input.read(sink));
  TRY_STATUS(taker.finish());
  return snapshot;
}

} // namespace

std::string line_to_compare(Record record) {
  record.freshness = lasting_part(std::move(record.freshness));
  return record_line(record, Masking::none);
}

bool makes_a_source(const Record& record) {
  const auto writes_no_source = [](const std::string& word) { return listed("-M -MM -dM", word); };
  return record.step == Step::preprocess && record.sources.size() == 1 &&
         record.sources.front() != "-" && std::ranges::none_of(record.asked, writes_no_source);
}

void add_settings(Settings& settings, const Record& record) {
  settings["machine"].insert(record.machine.empty() ? "none" : record.machine);
  if (would_hold_variable(record, k_modules_variable)) {
    const Words names = split(value_in(record.environment, k_modules_variable).value_or(""), ":");
    settings["modules"].insert(names.begin(), names.end());
  }
}

uint64_t effect_family_of(const Record& record) {
  uint64_t hash = hash_of(record.machine, hash_of(record.toolchain.mpi, family_of(record)));
  hash = hash_of(record.wrapper.empty() ? "" : record.wrapper.front(), hash);
  for (const auto& [program, digest] : record.freshness.compilers) {
    hash = hash_of(digest, hash);
  }
  for (const AppliedRule& rule : record.rules) {
    for (const Edit& edit : rule.edits) {
      hash = edit.action == Action::env ? hash_of(join(edit.added, " "), hash) : hash;
    }
  }
  return hash;
}

Result<std::pair<Snapshot, Snapshot>> Snapshot::take_both(const std::string& a,
                                                          const std::string& b) {
  Input first = TRY(Input::open(a));
  Input second = TRY(Input::open(b));
  const bool meets_redacted = is_redacted(first) || is_redacted(second);
  const bool by_traces = first.kind == Input::Kind::program &&
                         second.kind == Input::Kind::program && !(first.records && second.records);
  const std::string unstamped = !first.records && !second.records
                                    ? "neither program has a stamp"
                                    : formatted("{} has no stamp", first.records ? b : a);
  Snapshot taken = TRY(take(std::move(first), meets_redacted, by_traces));
  if (by_traces) {
    taken.unchecked.insert("macros, paths, variables, rules and link options, since " + unstamped);
  }
  return std::pair(std::move(taken), TRY(take(std::move(second), meets_redacted, by_traces)));
}

Snapshot Snapshot::of_records(std::span<const std::string> lines) {
  Snapshot snapshot;
  snapshot.input.kind = Input::Kind::recorded_build;
  snapshot.input.records.emplace().kind = RecordedBuild::Kind::past;
  SnapshotTaker taker(snapshot, false);
  Record record;
  for (const std::string& line : lines) {
    if (parse_record(line, record)) {
      learn_secrets(record);
      llvm::cantFail(taker.take_command({record, LauncherPrefix()}));
    }
  }
  return snapshot;
}

bool Snapshot::has_links() const {
  return std::ranges::any_of(entries, [](const Entry& entry) { return entry.source.empty(); });
}

} // namespace flagman
