#include "inspecting/diff/difference.hpp"

#include "inspecting/ingest/command_reader.hpp"
#include "planning/cmake/cmake.hpp"
#include "planning/plan/unity.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

namespace flagman {
namespace {

using Entry = Snapshot::Entry;

const std::string& main_file(const Entry& entry) {
  return entry.source.empty() ? entry.output : entry.source;
}

// Whether entries of different configurations must stay apart. Debug is compared with Release only
// if the builds have no configuration in common.
bool pairs_by_configuration(const Snapshot& a, const Snapshot& b) {
  const bool has_several = a.configurations.size() > 1 || b.configurations.size() > 1;
  return has_several && std::ranges::any_of(a.configurations, [&](const std::string& name) {
           return !name.empty() && has(b.configurations, name);
         });
}

// Files of the same name are taken for the same file. A few hundred of them settle the roots.
Roots find_roots(const Snapshot& a, const Snapshot& b) {
  constexpr size_t enough = 500;
  const bool by_configuration = pairs_by_configuration(a, b);
  std::unordered_multimap<std::string_view, const Entry*> by_name;
  for (size_t i = 0; i < a.entries.size(); i += (a.entries.size() / enough) + 1) {
    by_name.emplace(file_name(main_file(a.entries[i])), &a.entries[i]);
  }
  std::vector<Roots::PathPair> sources;
  std::vector<Roots::PathPair> outputs;
  for (const Entry& entry : b.entries) {
    const auto [first, last] = by_name.equal_range(file_name(main_file(entry)));
    for (auto match = first; match != last && sources.size() + outputs.size() < enough * enough;
         ++match) {
      const Entry& other = *match->second;
      if (by_configuration && a.configuration_of(other) != b.configuration_of(entry)) {
        continue;
      }
      // The object of a unity source lies elsewhere than those of its members would.
      const bool is_batched =
          contains(other.output, "/Unity/") != contains(entry.output, "/Unity/");
      if (!is_batched) {
        outputs.emplace_back(other.output, entry.output);
      }
      if (!entry.source.empty()) {
        sources.emplace_back(other.source, entry.source);
      }
    }
  }
  Roots roots;
  const std::string cache_a = a.input.cmake_cache();
  const std::string cache_b = b.input.cmake_cache();
  for (const char* name : {"CMAKE_HOME_DIRECTORY", "CMAKE_CACHEFILE_DIR"}) {
    roots.add(cmake_cache_value(cache_a, name), cmake_cache_value(cache_b, name));
  }
  roots.add_likeliest(sources);
  roots.add_likeliest(outputs);
  return roots;
}

// A log and a database show a variable only where a command sets it, so against records they say
// nothing about the others.
VariableNames comparable_variables(const Snapshot& a, const Snapshot& b) {
  const bool has_records = a.input.records || b.input.records;
  VariableNames names;
  const auto into_names = std::inserter(names, names.end());
  if (has_records) {
    std::ranges::set_intersection(a.known_variables, b.known_variables, into_names);
  } else {
    std::ranges::set_union(a.known_variables, b.known_variables, into_names);
  }
  return names;
}

// One of the two builds, while it is compared.
class Side {
public:
  Side(const Snapshot& snapshot, const Comparison& comparison, bool with_links)
      : snapshot(snapshot), m_comparison(comparison), m_facts(snapshot.input) {
    // Of several commands for one output, the last counts.
    std::unordered_map<uint64_t, uint32_t> families;
    for (const auto& entry : llvm::reverse(snapshot.entries)) {
      const auto [last, is_new] =
          families.emplace(hash_of(entry.source, hash_of(entry.output)), entry.family);
      if (is_new && (with_links || !entry.source.empty())) {
        unpaired.push_back(&entry);
      } else if (last->second != entry.family && !entry.source.empty()) {
        made_twice.push_back(entry.source);
      }
    }
    std::ranges::reverse(unpaired);
  }

  // Equal on both sides for commands that are the same but for their roots, as most are.
  uint64_t look_at(uint32_t family) {
    parse_record(snapshot.families[family].record, m_record);
    m_prefix = &snapshot.families[family].prefix;
    Record hidden = m_record;
    const auto hide_roots = [&](std::string& text) {
      if (contains(text, "/")) {
        text = m_comparison.roots.hide_in(text);
      }
    };
    hide_roots(hidden.directory);
    std::ranges::for_each(hidden.asked, hide_roots);
    for (Run& run : hidden.runs) {
      std::ranges::for_each(run.arguments, hide_roots);
    }
    uint64_t hash = effect_family_of(hidden);
    if (snapshot.input.kind == Input::Kind::unrecorded_build) {
      hash = hash_of(m_facts.compiler(m_record.asked.front()).version, hash);
    }
    return hash;
  }

  // Of the family last looked at.
  EffectiveOptions options() {
    return effective_options({m_record, *m_prefix}, m_comparison, m_facts);
  }

  const Snapshot& snapshot;
  std::vector<const Entry*> unpaired;
  Words made_twice;

private:
  const Comparison& m_comparison;
  PastFacts m_facts;
  Record m_record;
  const LauncherPrefix* m_prefix = nullptr;
};

using Pair = std::pair<const Entry*, const Entry*>;

// The last record of a stamp is its program's link, whatever the two programs were called. So is
// that of a bundle which was made from the stamp.
bool has_own_link_left(const Side& side) {
  return side.snapshot.input.records && side.snapshot.input.records->is_redacted() &&
         !side.unpaired.empty() && side.unpaired.back() == &side.snapshot.entries.back() &&
         side.unpaired.back()->source.empty();
}

// A log from elsewhere, or an old bundle, does not show the members of a unity source.
void pair_with_batches(Side& batches, Side& members, const Roots& roots,
                       llvm::function_ref<void(const Entry* batch, const Entry* member)> pair) {
  std::unordered_map<std::string, const Entry*> by_output;
  for (const Entry* entry : batches.unpaired) {
    if (is_unity_source(entry->source)) {
      by_output[roots.hide_in(entry->output)] = entry;
    }
  }
  std::unordered_set<const Entry*> paired;
  for (const Entry* entry : members.unpaired) {
    if (const auto batch = by_output.find(roots.hide_in(entry->output)); batch != by_output.end()) {
      pair(batch->second, entry);
      paired.insert({batch->second, entry});
    }
  }
  for (Side* side : {&batches, &members}) {
    std::erase_if(side->unpaired, [&](const Entry* entry) { return paired.contains(entry); });
  }
}

// From the most exact to the least: a file may have joined a unity source, changed its target, or
// moved.
std::vector<Pair> pair_up(Side& a, Side& b, const Roots& roots) {
  const std::array<std::function<uint64_t(const Entry&)>, 4> identities = {
      [&](const Entry& entry) {
        return hash_of(roots.hide_in(entry.source), hash_of(roots.hide_in(entry.output)));
      },
      [&](const Entry& entry) {
        return hash_of(roots.hide_in(main_file(entry)), hash_of(cmake_target_in(entry.output)));
      },
      [&](const Entry& entry) { return hash_of(roots.hide_in(main_file(entry))); },
      [&](const Entry& entry) { return hash_of(file_name(main_file(entry))); }};
  const bool by_configuration = pairs_by_configuration(a.snapshot, b.snapshot);
  std::vector<Pair> pairs;
  for (const auto& identity : identities) {
    const auto key = [&](const Side& side, const Entry& entry) {
      const uint64_t hash = hash_of(entry.only_preprocesses ? "-E" : "", identity(entry));
      return by_configuration ? hash_of(side.snapshot.configuration_of(entry), hash) : hash;
    };
    std::unordered_multimap<uint64_t, const Entry**> waiting(b.unpaired.size());
    for (const Entry*& entry : b.unpaired) {
      waiting.emplace(key(b, *entry), &entry);
    }
    for (const Entry*& entry : a.unpaired) {
      if (const auto match = waiting.find(key(a, *entry)); match != waiting.end()) {
        pairs.emplace_back(std::exchange(entry, nullptr), std::exchange(*match->second, nullptr));
        waiting.erase(match);
      }
    }
    std::erase(a.unpaired, nullptr);
    std::erase(b.unpaired, nullptr);
  }
  pair_with_batches(a, b, roots,
                    [&](auto batch, auto member) { pairs.emplace_back(batch, member); });
  pair_with_batches(b, a, roots,
                    [&](auto batch, auto member) { pairs.emplace_back(member, batch); });
  if (has_own_link_left(a) && has_own_link_left(b)) {
    pairs.emplace_back(a.unpaired.back(), b.unpaired.back());
    a.unpaired.pop_back();
    b.unpaired.pop_back();
  }
  return pairs;
}

// The indices of some pairs.
using PairList = std::vector<uint32_t>;
// A change within one configuration.
using PlacedChange = std::pair<std::string, Change>;

// Each two families are compared once, however many files they have.
std::map<PlacedChange, PairList> find_changes(Side& a, Side& b, const std::vector<Pair>& pairs) {
  const bool by_configuration = pairs_by_configuration(a.snapshot, b.snapshot);
  std::map<PlacedChange, PairList> pairs_by_change;
  std::unordered_map<uint64_t, std::vector<PairList*>> lists_by_families;
  for (uint32_t i = 0; i < pairs.size(); ++i) {
    const auto [first, second] = pairs[i];
    const uint64_t families = (uint64_t{first->family} << 32) + second->family;
    const auto [lists, is_new] = lists_by_families.try_emplace(families);
    if (is_new && a.look_at(first->family) != b.look_at(second->family)) {
      const std::string configuration = by_configuration ? a.snapshot.configuration_of(*first) : "";
      for (const Change& change : compare(a.options(), b.options())) {
        lists->second.push_back(&pairs_by_change[{configuration, change}]);
      }
    }
    for (PairList* list : lists->second) {
      list->push_back(i);
    }
  }
  return pairs_by_change;
}

std::string label_of(const Entry& entry, const Roots& roots) {
  return roots.hide_in(main_file(entry));
}

// Only here is it known that a text is one word, or the value of the variable that the topic names.
Change as_shown(Change change) {
  for (std::string* side : {&change.before, &change.after}) {
    if (change.topic.empty()) {
      *side = masked_word(*side);
    } else if (*side != "unset" && names_a_secret(change.topic, output_masking())) {
      *side = k_mask;
    }
  }
  return change;
}

// The widest first.
std::vector<ChangeGroup> group_changes(const std::map<PlacedChange, PairList>& pairs_by_change,
                                       const std::vector<Pair>& pairs, const Roots& roots) {
  std::map<PairList, ChangeGroup> groups_by_pairs;
  for (const auto& [placed, list] : pairs_by_change) {
    ChangeGroup& group = groups_by_pairs[list];
    group.configuration = placed.first;
    group.changes.push_back(as_shown(placed.second));
  }
  std::vector<ChangeGroup> groups;
  for (auto& [list, group] : groups_by_pairs) {
    for (const uint32_t index : list) {
      group.files.push_back(label_of(*pairs[index].first, roots));
    }
    std::ranges::sort(group.files);
    groups.push_back(std::move(group));
  }
  std::ranges::sort(groups, {}, [](const ChangeGroup& group) {
    return std::tuple(SIZE_MAX - group.files.size(), group.files.front(), group.configuration);
  });
  return groups;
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

// The topics that only `one` has, where silence would pass for agreement.
void note_lone_topics(const Snapshot& one, const Snapshot& other, Difference& difference) {
  const bool has_kokkos = other.settings.contains(std::string(k_kokkos_version_topic));
  for (const auto& [topic, values] : one.settings) {
    const bool is_missed =
        topic.starts_with(k_library_stamp_topic) || (topic == k_kokkos_options_topic && has_kokkos);
    if (is_missed && !other.settings.contains(topic)) {
      difference.unchecked.insert(formatted("the {}, which only {} shows", topic, one.input.name));
    }
  }
}

void add_unpaired(const Side& side, const Roots& roots, Words& only_here, Difference& difference) {
  Words labels;
  for (const Entry* entry : side.unpaired) {
    if (!entry->only_preprocesses) { // which a database never shows
      labels.push_back(label_of(*entry, roots));
    }
  }
  if (!side.made_twice.empty()) {
    difference.unchecked.insert(overwritten_commands(side.made_twice));
  }
  if (!side.snapshot.has_traces) {
    only_here = std::move(labels);
  } else if (!labels.empty()) { // the other program may have them without debug information
    difference.unchecked.insert(formatted("{}, whose options only {} keeps",
                                          some_file_names(labels), side.snapshot.input.name));
  }
}

Difference difference_in_settings(const Snapshot& a, const Snapshot& b) {
  Difference difference = {.roots = find_roots(a, b), .unchecked = a.unchecked};
  difference.unchecked.insert(b.unchecked.begin(), b.unchecked.end());
  if (std::vector<Change> changes = compare_settings(a, b); !changes.empty()) {
    difference.groups.push_back({{}, std::move(changes)});
  }
  note_lone_topics(a, b, difference);
  note_lone_topics(b, a, difference);
  if (!a.commit.empty() && !b.commit.empty() && a.commit != b.commit) {
    difference.commits = {a.commit, b.commit};
  }
  return difference;
}

void add_commands(Difference& difference, const Snapshot& a, const Snapshot& b, bool with_links,
                  bool as_asked) {
  const Roots& roots = difference.roots;
  const Comparison comparison = {roots, comparable_variables(a, b), as_asked};
  Side side_a(a, comparison, with_links);
  Side side_b(b, comparison, with_links);
  const std::vector<Pair> pairs = pair_up(side_a, side_b, roots);
  difference.compared = pairs.size();
  append(difference.groups, group_changes(find_changes(side_a, side_b, pairs), pairs, roots));
  add_unpaired(side_a, roots, difference.only_in_a, difference);
  add_unpaired(side_b, roots, difference.only_in_b, difference);
}

} // namespace

Result<Difference> find_difference(const Snapshot& a, const Snapshot& b, bool as_asked) {
  Difference difference = difference_in_settings(a, b);
  if (a.entries.empty() || b.entries.empty()) {
    const Input& bare = a.entries.empty() ? a.input : b.input;
    if (!have_a_topic_in_common(a, b)) {
      return fail("{} and {} show nothing that can be compared: {}", a.input.name, b.input.name,
                  bare.kind == Input::Kind::program ? bare.name + " has no stamp"
                                                    : "one has no commands");
    }
    return difference;
  }
  const bool with_links = a.has_links() == b.has_links();
  if (!with_links) {
    const Snapshot& linking = a.has_links() ? a : b;
    difference.unchecked.insert(formatted("only {} shows its links", linking.input.name));
  }
  add_commands(difference, a, b, with_links, as_asked);
  return difference;
}

Difference compare_commands(const Snapshot& a, const Snapshot& b) {
  Difference difference = difference_in_settings(a, b);
  add_commands(difference, a, b, /*with_links=*/true, /*as_asked=*/false);
  return difference;
}

} // namespace flagman
