// What an audit reports. One cause is one finding, however many places show it.
#pragma once

#include "inspecting/diagnose/diagnosis.hpp"

#include <set>
#include <unordered_set>

namespace flagman {

struct Location {
  std::string file;
  size_t line = 0;      // 0 for the file as a whole
  std::string evidence; // what was seen there
  std::string subject;  // the source or output that a line of a log is about; otherwise empty
  std::string seen_in;  // "LOG:LINE", when `file` is what a diagnostic there points at
};

// How many locations of a finding a report shows at first.
inline constexpr size_t k_shown_locations = 5;

struct Finding {
  std::string id;
  std::string severity; // error, warning or note
  std::string message;
  std::string fix;
  std::string link;
  std::vector<Location> locations;
  std::optional<Diagnosis> diagnosis; // when it is the cause of a failure
};

// Higher for what is worse, and highest for "never".
int rank_of(std::string_view severity);

// Checks hand their results to this.
class Findings {
public:
  // The index of the finding with the same id, severity and message, which is added if it is new.
  size_t index_of(const Finding& finding);
  // Several inputs may lead to one header or rule, which is then listed once.
  void add(const Finding& finding, Location location);
  // Drops those without a location, and puts the worst first. Where a finding has more locations
  // than a report shows at first, one for each kind of evidence leads.
  void put_in_order();

  std::vector<Finding> all;
  std::set<std::string> unchecked; // sentences that say what could not be checked, and why

private:
  std::unordered_set<uint64_t> m_seen;
};

} // namespace flagman
