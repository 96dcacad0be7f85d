// What went into a link: the records of its objects, also of those in archives and partial links.
#pragma once

#include "planning/toolchain/linked_members.hpp"
#include "state/stale_files.hpp"

namespace flagman {

// With the paths and values of this machine.
struct Ingredients {
  std::vector<Record> records; // the link's own comes last
  std::map<std::string, Words> archives;
  std::set<std::string> unrecorded;
  Words shared_libraries;
};

// `link` has just run `command`, and `members` knows its output.
Ingredients ingredients_of(const Record& link, const Command& command, LinkedMembers members,
                           const Sweep& sweep, Facts& facts);

} // namespace flagman
