// Finds the newest stored record of each output among some of a journal's files.
#pragma once

#include "state/moves.hpp"
#include "support/files.hpp"

#include <unordered_map>

namespace flagman {

class JournalIndex {
public:
  struct Entry {
    std::string_view line; // in a file that the index keeps mapped
    double start = 0;
    std::string_view replaced; // the line of the record that it has superseded, if that came first
  };

  Status add_file(const std::string& path);

  // Oldest first.
  std::vector<Entry> newest() const;
  // Superseded ones too, in no order.
  const std::vector<Entry>& all() const { return m_all; }
  // How many lines held no whole record.
  size_t damaged() const { return m_damaged; }

private:
  Status add_line(std::string_view line, const std::string& path);
  bool add_record(std::string_view text);

  std::vector<MappedFile> m_files;
  std::unordered_map<std::string, Entry> m_newest;
  std::vector<Entry> m_all;
  Moves m_moves;
  size_t m_damaged = 0;
  Record m_record;
  Record m_other;
};

} // namespace flagman
