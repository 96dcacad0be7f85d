// A build directory that is moved or copied takes its records along, and those name the old place.
#pragma once

#include "state/record.hpp"

namespace flagman {

class Moves {
public:
  explicit Moves(std::string journal = "") : m_journal(std::move(journal)) {}

  // Whether the record was written when the journal lay elsewhere.
  bool has_moved(const Record& record);
  // Gives it the paths that it would have had if it had been written here.
  void follow(Record& record);

private:
  std::string m_journal;
  std::map<std::string, bool> m_is_elsewhere; // by the journal's earlier names
};

} // namespace flagman
