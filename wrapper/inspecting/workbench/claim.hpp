// Lets one search at a time have a build, among all the nodes that share its directory.
//
// A lock on the file `lock` says that a search lives, and ends with it. Some parallel file systems
// keep their locks to one node, or have none. So the search also rewrites the file `claim` each
// second, with its host, its process and a count, and a newcomer watches that.
#pragma once

#include "support/process/signals.hpp"

namespace flagman {

class Claim {
public:
  // The files lie in `directory`. `build` is for the messages.
  Claim(std::string directory, std::string build);

  // Fails while another search lives.
  Status take(const HeldSignals& signals);
  // Call often. Fails once another search has taken this one for dead.
  Status renew();
  void release() const;

  bool is_held() const { return m_is_held; }
  // When the search before this one was last known to live; 0 if it ended by itself.
  double last_sign_of_life() const { return m_last_sign; }

private:
  Status refusal() const;
  Status write();

  std::string m_directory;
  std::string m_build;
  std::string m_path;
  std::string m_owner;
  File m_lock;
  bool m_is_held = false;
  double m_last_sign = 0;
  double m_next_renewal = 0;
  size_t m_renewals = 0;
};

} // namespace flagman
