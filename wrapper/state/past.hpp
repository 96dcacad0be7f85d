// The records that trims have taken out of a journal, from which a build's history is told.
//
// They lie in past/ID.jsonl.zst, as JSON Lines after a first line that says how far back they go:
//
//   {"past":1,"whole_from":SECONDS,"timed_from":SECONDS}
//
// A trim writes one new file with all that it has read, and only then deletes the old ones and its
// taken files. So a record may exist twice, and readers count it once.
#pragma once

#include "state/journal_index.hpp"

#include <deque>

namespace flagman {

// Equal for two records of one output if the second only repeats the first.
uint64_t recipe_of(const Record& record);

// All records that a journal has, the superseded and the trimmed ones too.
class Past {
public:
  struct Entry {
    std::string_view line;
    double start = 0;
    size_t output = 0;       // equal for records with equal keys, and below outputs()
    bool is_trimmed = false; // it lies in past/
  };

  static Result<Past> read(const std::string& journal);

  // The oldest first.
  const std::vector<Entry>& entries() const { return m_entries; }
  size_t outputs() const { return m_outputs.size(); }
  // From this time on, the record that was the newest of each output is still there.
  double whole_from() const { return m_whole_from; }
  // From this time on, so are the records that only repeat a command.
  double timed_from() const { return m_timed_from; }
  // Lines and files that could not be read.
  size_t damaged() const { return m_damaged; }

  // Replaces the files that were read by one that also holds `leaving`, which are lines of the
  // journal. It takes at most `room` bytes, and the oldest records give way.
  Status store(std::span<const JournalIndex::Entry> leaving, size_t room) const;

private:
  Status add_file(const std::string& path);
  void add(std::string_view line, bool is_trimmed);

  std::string m_directory;
  Words m_files;
  JournalIndex m_index;
  Moves m_moves;
  std::deque<std::string> m_texts;
  std::vector<Entry> m_entries;
  std::unordered_map<std::string, size_t> m_outputs; // by the records' keys
  double m_whole_from = 0;
  double m_timed_from = 0;
  size_t m_damaged = 0;
  Record m_record;
};

// The bytes that past/ takes.
size_t size_of_past(const std::string& journal);

// Call before a trim takes any file. It notes what the trims of earlier releases have dropped.
Status begin_past(const std::string& journal);

} // namespace flagman
