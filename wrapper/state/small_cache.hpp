// The one format of the answers that flagman keeps only to save time.
//
// A file has a line for each answer: the digest of the question, the digest of the answer, and the
// answer, with a NUL byte for each of its newlines. The last line for a question counts. Lines are
// appended without a lock. One that is torn fails its digest, and a file that has grown past its
// limit loses its older half. A cache that cannot be written costs time and nothing else, so
// failures pass in silence. An answer that holds a secret is not kept.
#pragma once

#include "state/kept_files.hpp"
#include "support/files.hpp"

namespace flagman {

class SmallCache {
public:
  // The file is read when it is first needed, and once only.
  SmallCache(std::string path, size_t limit) : m_path(std::move(path)), m_limit(limit) {}

  std::optional<std::string> find(std::string_view question);
  // For a question that has had many answers, the last first.
  Words newest(std::string_view question, size_t most);
  void store(std::string_view question, std::string_view answer);
  // The stored answer, or else that of `ask`. If it has none, the answer is empty and is not kept.
  std::string answer(std::string_view question,
                     llvm::function_ref<std::optional<std::string>()> ask);

private:
  std::string& lines();

  std::string m_path;
  size_t m_limit;
  std::optional<std::string> m_lines;
};

} // namespace flagman
