// What an audit reports. One cause is one finding, however many places show it.
#pragma once

#include "support/text.hpp"

namespace flagman {

struct Location {
  std::string file;
  size_t line = 0;      // 0 for the file as a whole
  std::string evidence; // what was seen there

  bool operator==(const Location&) const = default;
};

struct Finding {
  std::string id;
  std::string severity; // error, warning or note
  std::string message;
  std::string fix;
  std::string link;
  std::vector<Location> locations;
};

// Checks hand their results to this. It joins those that have the same id and message.
class Findings {
public:
  void add(Finding finding);
  // Something that could not be checked, as a sentence that says why.
  void add_unchecked(std::string reason);

  const std::vector<Finding>& all() const { return m_findings; }
  const Words& unchecked() const { return m_unchecked; }

private:
  std::vector<Finding> m_findings;
  Words m_unchecked;
};

} // namespace flagman
