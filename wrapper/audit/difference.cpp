#include "audit/difference.hpp"

#include "audit/command_reader.hpp"
#include "support/paths.hpp"
#include "toolchain/cmake.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

namespace flagman {
namespace {

using Entry = Snapshot::Entry;

const std::string& main_file(const Entry& entry) {
  return entry.source.empty() ? entry.output : entry.source;
}

// Files of the same name are taken for the same file. A few hundred of them settle the roots.
Roots find_roots(const Snapshot& a, const Snapshot& b) {
  constexpr size_t enough = 500;
  std::unordered_multimap<std::string_view, const Entry*> by_name;
  for (size_t i = 0; i < a.entries.size(); i += (a.entries.size() / enough) + 1) {
    by_name.emplace(file_name(main_file(a.entries[i])), &a.entries[i]);
  }
  std::vector<Roots::PathPair> sources;
  std::vector<Roots::PathPair> outputs;
  for (const Entry& entry : b.entries) {
    for (auto [match, end] = by_name.equal_range(file_name(main_file(entry)));
         match != end && outputs.size() < enough * enough; ++match) {
      outputs.emplace_back(match->second->output, entry.output);
      if (!entry.source.empty()) {
        sources.emplace_back(match->second->source, entry.source);
      }
    }
  }
  Roots roots;
  for (const char* name : {"CMAKE_HOME_DIRECTORY", "CMAKE_CACHEFILE_DIR"}) {
    roots.add(cmake_cache_value(a.input.cmake_cache(), name),
              cmake_cache_value(b.input.cmake_cache(), name));
  }
  roots.add_likeliest(sources);
  roots.add_likeliest(outputs);
  return roots;
}

class Side {
public:
  Side(const Snapshot& snapshot, const Roots& roots, bool with_links, bool as_asked)
      : m_snapshot(snapshot), m_roots(roots), m_facts(snapshot.input), m_as_asked(as_asked) {
    // Of several commands for one output, the last counts.
    std::unordered_set<uint64_t> seen;
    for (const auto& entry : llvm::reverse(snapshot.entries)) {
      if ((with_links || !entry.source.empty()) &&
          seen.insert(hash_of(entry.source, hash_of(entry.output))).second) {
        unpaired.push_back(&entry);
      }
    }
    std::ranges::reverse(unpaired);
  }

  // Equal on both sides for commands that are the same but for their roots, as most are.
  uint64_t look_at(uint32_t family) {
    parse_record(m_snapshot.families[family].record, m_record);
    const std::string_view source =
        m_record.sources.empty() ? "" : std::string_view(m_record.sources.front());
    const auto hash_words = [&](Words words) {
      std::ranges::transform(words, words.begin(), [&](const std::string& word) {
        return contains(word, "/") ? m_roots.hide_in(word) : word;
      });
      return family_of(words, source);
    };
    uint64_t hash = hash_of(m_roots.hide_in(m_record.directory), hash_words(m_record.asked));
    for (const Run& run : m_record.runs) {
      hash = hash_of("", hash ^ hash_words(run.arguments));
    }
    m_front = &m_snapshot.families[family].front;
    const bool has_own_tools = m_snapshot.input.kind == Input::Kind::unrecorded_build;
    return hash_of(m_record.toolchain.compiler.version + m_record.toolchain.host.version +
                       (has_own_tools ? m_facts.compiler(m_record.asked.front()).version : ""),
                   hash);
  }

  // Of the family last looked at.
  Effect effect() { return effect_of({m_record, *m_front}, m_as_asked, m_facts, m_roots); }

  std::vector<const Entry*> unpaired;

private:
  const Snapshot& m_snapshot;
  const Roots& m_roots;
  AuditFacts m_facts;
  bool m_as_asked;
  Record m_record;
  const Front* m_front = nullptr;
};

// From the most exact to the least: a file may have changed its target, or moved.
std::vector<std::pair<const Entry*, const Entry*>> pair_up(Side& a, Side& b, const Roots& roots) {
  const std::array<std::function<uint64_t(const Entry&)>, 3> keys = {
      [&](const Entry& entry) {
        return hash_of(roots.hide_in(entry.source), hash_of(roots.hide_in(entry.output)));
      },
      [&](const Entry& entry) { return hash_of(roots.hide_in(main_file(entry))); },
      [&](const Entry& entry) { return hash_of(file_name(main_file(entry))); }};
  std::vector<std::pair<const Entry*, const Entry*>> pairs;
  for (const auto& key : keys) {
    std::unordered_multimap<uint64_t, const Entry**> waiting(b.unpaired.size());
    for (const Entry*& entry : b.unpaired) {
      waiting.emplace(key(*entry), &entry);
    }
    for (const Entry*& entry : a.unpaired) {
      if (const auto match = waiting.find(key(*entry)); match != waiting.end()) {
        pairs.emplace_back(std::exchange(entry, nullptr), std::exchange(*match->second, nullptr));
        waiting.erase(match);
      }
    }
    std::erase(a.unpaired, nullptr);
    std::erase(b.unpaired, nullptr);
  }
  return pairs;
}

std::vector<Change> compare_settings(const Snapshot& a, const Snapshot& b) {
  std::vector<Change> changes;
  for (const auto& [topic, before] : a.settings) {
    const auto after = b.settings.find(topic);
    if (after != b.settings.end() && before != after->second) {
      Words removed;
      Words added;
      std::ranges::set_difference(before, after->second, std::back_inserter(removed));
      std::ranges::set_difference(after->second, before, std::back_inserter(added));
      changes.push_back({topic, join(removed, " "), join(added, " ")});
    }
  }
  return changes;
}

bool have_a_topic_in_common(const Snapshot& a, const Snapshot& b) {
  return std::ranges::any_of(
      a.settings, [&](const auto& setting) { return b.settings.contains(setting.first); });
}

} // namespace

Result<Difference> find_difference(const Snapshot& a, const Snapshot& b, bool as_asked) {
  Difference difference = {.roots = find_roots(a, b), .unchecked = a.unchecked};
  difference.unchecked.insert(b.unchecked.begin(), b.unchecked.end());
  if (std::vector<Change> changes = compare_settings(a, b); !changes.empty()) {
    difference.groups.push_back({{}, std::move(changes)});
  }
  if (a.entries.empty() || b.entries.empty()) {
    return have_a_topic_in_common(a, b)
               ? Result<Difference>(std::move(difference))
               : fail("{} and {} show nothing that can be compared: one has no commands",
                      a.input.name, b.input.name);
  }
  const bool with_links = a.has_links() == b.has_links();
  if (!with_links) {
    difference.unchecked.insert(
        formatted("only {} shows its links", (a.has_links() ? a : b).input.name));
  }

  Side side_a(a, difference.roots, with_links, as_asked);
  Side side_b(b, difference.roots, with_links, as_asked);
  const auto pairs = pair_up(side_a, side_b, difference.roots);
  difference.compared = pairs.size();
  std::map<Change, std::vector<uint32_t>> files_by_change;
  std::unordered_map<uint64_t, std::vector<std::vector<uint32_t>*>> known;
  for (uint32_t i = 0; i < pairs.size(); ++i) {
    const auto [first, second] = pairs[i];
    const auto [lists, is_new] =
        known.try_emplace((uint64_t{first->family} << 32) + second->family);
    if (is_new && side_a.look_at(first->family) != side_b.look_at(second->family)) {
      for (const Change& change : compare(side_a.effect(), side_b.effect())) {
        lists->second.push_back(&files_by_change[change]);
      }
    }
    std::ranges::for_each(lists->second, [&](std::vector<uint32_t>* list) { list->push_back(i); });
  }

  const auto label = [&](const Entry* entry) {
    return difference.roots.hide_in(main_file(*entry));
  };
  std::map<std::vector<uint32_t>, std::vector<Change>> changes_by_files;
  for (auto& [change, files] : files_by_change) {
    changes_by_files[std::move(files)].push_back(change);
  }
  for (auto& [files, changes] : changes_by_files) {
    ChangeGroup& group = difference.groups.emplace_back(ChangeGroup{{}, std::move(changes)});
    std::ranges::transform(files, std::back_inserter(group.files),
                           [&](uint32_t i) { return label(pairs[i].first); });
    std::ranges::sort(group.files);
  }
  std::ranges::sort(difference.groups, {}, [](const ChangeGroup& group) {
    return std::tuple(!group.files.empty(), SIZE_MAX - group.files.size(),
                      group.files.empty() ? "" : group.files.front());
  });
  std::ranges::transform(side_a.unpaired, std::back_inserter(difference.only_in_a), label);
  std::ranges::transform(side_b.unpaired, std::back_inserter(difference.only_in_b), label);
  return difference;
}

} // namespace flagman
