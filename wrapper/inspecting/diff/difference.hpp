// Why two builds differ.
#pragma once

#include "inspecting/diff/effective_options.hpp"
#include "inspecting/diff/snapshot.hpp"

namespace flagman {

// Changes that the very same files share.
struct ChangeGroup {
  Words files; // empty for the build as a whole
  std::vector<Change> changes;
  std::string configuration; // of those files, where the builds have several
};

struct Difference {
  Roots roots;
  size_t compared = 0;             // commands that both builds have
  std::vector<ChangeGroup> groups; // the widest first
  Words only_in_a;
  Words only_in_b;
  std::set<std::string> unchecked;
  // Of the two builds' sources, where they differ. That is no difference in how they were built.
  Words commits;

  bool exists() const { return !groups.empty() || !only_in_a.empty() || !only_in_b.empty(); }
};

// `as_asked` leaves out what flagman's rules did.
Result<Difference> find_difference(const Snapshot& a, const Snapshot& b, bool as_asked);
// The same for two parts of one build's records, of which either may be empty or lack links.
Difference compare_commands(const Snapshot& a, const Snapshot& b);

} // namespace flagman
