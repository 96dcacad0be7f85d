// All of one input that a comparison needs, kept small.
#pragma once

#include "inspecting/ingest/past_facts.hpp"

#include <set>

namespace flagman {

struct Snapshot {
  // Commands that differ only in their own files. One of them is kept, as a stored record.
  struct Family {
    std::string record;
    LauncherPrefix prefix;
  };
  // One source, or one link. A unity source counts as its members.
  struct Entry {
    std::string source; // absolute; empty for a link
    std::string output;
    uint32_t family = 0;
    uint32_t configuration = 0;
  };

  static Result<Snapshot> take(const std::string& name);

  bool has_links() const;
  const std::string& configuration_of(const Entry& entry) const {
    return configurations[entry.configuration];
  }

  Input input;
  std::vector<Family> families;
  std::vector<Entry> entries;
  Words configurations; // CMake's; the name is empty where it is unknown
  // Those whose absence from a command means that they were unset.
  VariableNames known_variables;
  // What holds for the whole input, by topic. A topic that is unknown is absent.
  std::map<std::string, std::set<std::string>> settings;
  std::set<std::string> unchecked;
};

} // namespace flagman
