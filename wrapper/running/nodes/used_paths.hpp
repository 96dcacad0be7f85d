// The paths that a compile has used. If each looks the same from the build's host, a compile there
// would have read the same bytes, and the results are where the build expects them.
#pragma once

#include "running/nodes/node_view.hpp"
#include "support/process/file_watch.hpp"

#include <map>
#include <set>

namespace flagman {

class UsedPaths {
public:
  // Call it before the use goes ahead, so that it sees what the compiler is about to.
  void add(const PathUse& use);
  // Once the compile has ended.
  std::vector<Landmark> landmarks() const;
  Words new_files() const;

private:
  struct Output {
    bool is_new = false;
    bool is_log = false; // which other compiles may be adding to
  };

  void add_output(const PathUse& use);

  std::map<std::pair<std::string, Landmark::Kind>, Words> m_inputs;
  std::map<std::string, Output> m_outputs;
  std::vector<Landmark> m_refused; // the writes that were bound to fail
  std::set<std::string> m_written; // without "." and ".."
};

} // namespace flagman
