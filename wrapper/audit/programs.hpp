// Which compiled files end up in one program, and whether they agree.
#pragma once

#include "audit/hazard_checks.hpp"

#include <unordered_map>

namespace flagman {

// All that matters about a file when it meets others.
struct Character {
  std::string language; // fortran, or c++ for all the rest
  bool needs_device_link = false;
  std::vector<Trait> traits;

  auto operator<=>(const Character&) const = default;
};

class Programs {
public:
  // The number that stands for `character` from now on.
  uint32_t number_of(const Character& character);

  // All paths are absolute.
  void add_object(std::string path, Location where, uint32_t character);
  void add_archive(const std::string& path, const Words& members);
  // `command` is the link as it ran, and `output` what it made.
  void add_link(const std::string& output, Location where, const Command& command,
                std::string_view directory, bool links_device_code);

  // The files that links read, and that end in .o.
  Words linked_objects() const;

  // Call once, after all commands.
  void check(const HazardChecks& hazards, Findings& findings);

private:
  struct Object {
    std::string path;
    Location where;
    uint32_t character = 0;
  };
  struct Link {
    std::string output;
    Location where;
    Words inputs; // paths, and "-lNAME"
    bool links_device_code = false;
  };
  // For each character, a few of the objects that have it.
  using Group = std::map<uint32_t, std::vector<const Object*>>;
  enum class Reach : uint8_t { static_libraries, shared_libraries };

  static void add_to(Group& group, const Object& object);
  static void merge(Group& group, const Group& more);
  const Group& archive_named(const std::string& path);
  Group group_of(const Link& link, Reach reach, std::set<const Link*>& seen);
  void check_group(const Group& group, Reach reach, std::string_view name, Findings& findings);

  std::vector<Character> m_characters;
  std::map<Character, uint32_t> m_numbers;
  std::vector<Object> m_objects;
  std::vector<Link> m_links;
  std::map<std::string, Words> m_members; // of archives, by their file names

  // Filled in by check().
  std::unordered_map<std::string_view, const Object*> m_by_path;
  std::unordered_multimap<std::string_view, const Object*> m_by_name;
  std::map<std::string_view, const Link*> m_links_by_name;
  std::map<std::string_view, Group> m_targets;
  std::map<std::string, Group> m_archives;
  std::set<std::pair<size_t, const Object*>> m_reported;
};

} // namespace flagman
