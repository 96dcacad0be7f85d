// Which paths a tree of processes really uses, as the kernel sees it.
//
// A seccomp filter stops each process at the system calls that take a path, and this process looks
// at them through ptrace. All other calls run at full speed. It needs no root.
#pragma once

#include "support/error.hpp"

#include <functional>

namespace flagman {

struct PathUse {
  // It comes before the call, so the path may well be missing.
  enum class Kind : uint8_t { look_up, read, run, write, append };

  Kind kind = Kind::look_up;
  std::string path;         // absolute, with any ".." as it was
  bool is_flagmans = false; // so no compiler's
};

// Runs `work` in a copy of this process, and tells of each use by that copy or a process below it.
// Signals are left to them. Fails if a use may have gone unseen.
Status watch_paths(const std::function<void()>& work,
                   const std::function<void(const PathUse&)>& on_use);

} // namespace flagman
