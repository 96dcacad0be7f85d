// The processes above and below this one, as /proc shows them.
#pragma once

#include "support/text.hpp"

namespace flagman {

struct Ancestor {
  int id = 0;
  std::string name;

  Words command() const;
  // A variable as it was when the process started; empty when it was unset.
  std::string variable(std::string_view wanted) const;
};

// The parent first, and at most `limit` of them.
std::vector<Ancestor> ancestors(size_t limit);

// The live processes below this one, each parent before its children.
std::vector<int> descendants();

// Sends `signal` to all of them at once, and says which those were.
std::vector<int> signal_descendants(int signal);

} // namespace flagman
