// A process in the form that exec takes. It is built beforehand, because a child that shares
// its parent's memory may not allocate.
#pragma once

#include "support/process/process.hpp"

namespace flagman {

// Points into `process`, which has to outlive it.
class ProcessImage {
public:
  explicit ProcessImage(const Process& process);

  // Returns only on failure, with the reason in errno.
  void exec() const;

private:
  const char* m_path;
  Words m_settings;
  std::vector<char*> m_words;
  std::vector<char*> m_environment;
};

// The failure to start `path`, with the exit status that a shell would give it.
Status cannot_run(const std::string& path, int reason);

} // namespace flagman
