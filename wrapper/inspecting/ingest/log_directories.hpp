// Follows the directories that make and Ninja say they enter and leave.
#pragma once

#include "support/text.hpp"

#include <map>

namespace flagman {

class LogDirectories {
public:
  // The build may have started in any of `starts`, most likely in the last.
  explicit LogDirectories(Words starts) : m_open(std::move(starts)), m_starts(m_open.size()) {}

  // False when the line says nothing of directories.
  bool take(std::string_view line);

  // CMake's link script runs in `directory`, but prints its commands without a cd.
  void note_link_script(std::string_view script, const std::string& directory);

  // Under a parallel make several are open at once. The newest that has the command's files wins,
  // or else the newest of all.
  std::string directory_of(const Words& command) const;
  const std::string& newest() const { return m_open.back(); }

private:
  Words m_open;
  size_t m_starts;
  std::map<std::string, std::string, std::less<>> m_by_target;
};

} // namespace flagman
