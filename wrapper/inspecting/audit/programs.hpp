// Which compiled files end up in one program, and whether they agree.
#pragma once

#include "inspecting/audit/hazard_checks.hpp"
#include "state/link_graph.hpp"

#include <unordered_map>

namespace flagman {

// All that matters about a compiled file when it meets others in a program.
struct ObjectTraits {
  bool is_fortran = false;
  bool needs_device_link = false;
  std::vector<Trait> traits;

  auto operator<=>(const ObjectTraits&) const = default;
};

using TraitsId = uint32_t;

// Numbers each distinct set of traits, of which even a large build has few.
class TraitsTable {
public:
  TraitsId id_of(const ObjectTraits& traits) {
    const auto [entry, is_new] = m_ids.try_emplace(traits, static_cast<TraitsId>(m_traits.size()));
    if (is_new) {
      m_traits.push_back(&entry->first);
    }
    return entry->second;
  }
  const ObjectTraits& operator[](TraitsId id) const { return *m_traits[id]; }

private:
  std::map<ObjectTraits, TraitsId> m_ids;
  std::vector<const ObjectTraits*> m_traits;
};

// Those of one configuration, since the files of two never meet.
class Programs {
public:
  Programs(const TraitsTable& traits, Findings& findings)
      : m_traits(traits), m_findings(findings) {}

  // All paths are absolute.
  void add_object(std::string path, Location where, TraitsId traits);
  void add_archive(const std::string& path, const Words& members) { m_graph.add({path, members}); }
  // `command` is the link as it ran, and `output` what it made.
  void add_link(const std::string& output, Location where, const Command& command,
                std::string_view directory, Facts& facts, bool links_device_code);

  // The files that links read, and that end in .o.
  Words linked_objects() const;

  // Call once, after all commands.
  void check(HazardChecks& hazards);

private:
  using Product = LinkGraph::Product;
  struct Object {
    std::string path;
    Location where;
    TraitsId traits = 0;
  };
  struct Link {
    size_t product = 0; // in the graph
    Location where;
    bool links_device_code = false;
  };
  // For each set of traits, a few of the objects that have it.
  using Group = std::map<TraitsId, std::vector<const Object*>>;
  // The objects of a group that give one thing one value.
  struct Party {
    const Trait* trait;
    bool is_fortran;
    std::vector<const Object*> objects;
  };
  // How the files of a group are related, and so which agreements have to hold among them.
  enum class Relation : uint8_t { linked, loaded_together, same_build };

  static void add_to(Group& group, const Object& object);
  void add_to(Group& group, std::string_view path) const;
  static void merge(Group& group, const Group& more);
  static bool is_asked_of(const Agreement& agreement, Relation relation);
  static bool disagree(std::vector<Party>& parties);

  const Group* target_of_archive(const std::string& path) const;
  const Group& archive_named(const std::string& path);
  Group group_of(const Product& link, Relation relation, std::set<const Product*>& seen);
  void check_group(const Group& group, Relation relation, std::string_view name);
  void report(std::vector<Party>& parties, std::string_view name);
  // Returns whether any of the link's objects is known.
  bool check_link(const Link& link, bool needs_own_device_link, HazardChecks& hazards);

  const TraitsTable& m_traits;
  Findings& m_findings;
  std::vector<Object> m_objects;
  std::vector<Link> m_links;
  LinkGraph m_graph;

  // Filled in by check().
  std::unordered_map<std::string_view, const Object*> m_by_path;
  // By the target's name and then its directory, since sub-builds may use one name.
  std::map<std::string_view, std::map<std::string_view, Group>> m_targets;
  std::map<std::string, Group> m_archives;
  std::set<std::pair<size_t, const Object*>> m_reported;
};

} // namespace flagman
