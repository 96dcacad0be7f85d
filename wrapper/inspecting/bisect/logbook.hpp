// What a search has learnt so far, on disk, so that it can resume without repeating a run.
//
// The file's first line is a digest of all that the answers depend on. Each further line is a key
// and its answer, as words without spaces. A line is appended in one write, and one that lacks its
// newline was cut short and does not count.
#pragma once

#include "support/error.hpp"

#include <map>

namespace flagman {

class Logbook {
public:
  // Takes up the file at `path` if it was written for the same `subject`, and else starts it anew.
  static Result<Logbook> open(const std::string& path, std::string_view subject);

  bool empty() const { return m_answers.empty(); }
  // Null when there is no answer yet.
  const Words* find(const std::string& key) const;
  Status add(const std::string& key, const Words& answer);

private:
  explicit Logbook(std::string path) : m_path(std::move(path)) {}

  std::string m_path;
  std::map<std::string, Words> m_answers;
};

} // namespace flagman
