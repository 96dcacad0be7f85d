// What a search has learnt, so that it can resume without repeating a run.
//
// The first line is a digest of all that the answers depend on. Each further line is a key and its
// answer, as words without spaces. A line is appended in one write, and one that lacks its newline
// was cut short and does not count.
#pragma once

#include "support/error.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <map>

namespace flagman {

class Logbook {
public:
  // Keeps the entries of the file at `path` only if they rest on the same `facts`.
  Status open(std::string path, const Words& facts);

  const std::map<std::string, Words>& entries() const { return m_entries; }
  Status enter(const std::string& key, const Words& answer);
  // The answer for `key`, or else that of `find_out`, which is then entered.
  Result<Words> remembered(const std::string& key, llvm::function_ref<Result<Words>()> find_out);

private:
  std::string m_path;
  std::map<std::string, Words> m_entries;
};

} // namespace flagman
