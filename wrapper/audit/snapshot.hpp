// All of one input that a comparison needs, kept small.
#pragma once

#include "audit/input.hpp"

#include <set>

namespace flagman {

struct Snapshot {
  // Commands that differ only in their own files. One of them is kept, as a stored record.
  struct Family {
    std::string record;
    Front front;
  };
  struct Entry {
    std::string source; // absolute; empty for a link
    std::string output;
    uint32_t family = 0;
  };

  static Result<Snapshot> take(const std::string& name);

  bool has_links() const;

  Input input;
  std::vector<Family> families;
  std::vector<Entry> entries;
  // What holds for the whole input, by topic. A topic that is unknown is absent.
  std::map<std::string, std::set<std::string>> settings;
  std::set<std::string> unchecked;
};

} // namespace flagman
