// The processes above and below this one, as /proc shows them.
#pragma once

#include "support/text.hpp"

#include <functional>

namespace flagman {

// What `ps` calls the process between a flagman and its compiler.
inline constexpr std::string_view k_keeper_name = "job-keeper";

struct Ancestor {
  int id = 0;
  std::string name;
  std::string started; // tells it from an earlier process with this id

  Words command() const;
  // As NAME=VALUE, and as it was when the process started. Empty for another user's.
  Words environment() const;
  std::string directory() const;
  size_t child_count() const;
};

// As by Ctrl-Z.
bool is_suspended(int id);

// The parent first, and at most `limit` of them. Keepers are passed over.
std::vector<Ancestor> ancestors(size_t limit);

// Sends `signal` to every process below this one, kills all but srun after a short grace, and says
// which they all were. It leaves alone the children in `spared` and what is below them.
std::vector<int> end_descendants(int signal, std::span<const int> spared = {},
                                 const std::function<void()>& while_waiting = {});

// The resident memory of all processes below this one, in bytes.
uint64_t memory_of_descendants();

} // namespace flagman
