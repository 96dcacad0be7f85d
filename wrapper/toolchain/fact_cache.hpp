// Answers that took a process to find, kept between launches.
//
// One file, $XDG_CACHE_HOME/flagman/facts, with a line for each answer: the digest of the question,
// the digest of the answer, and the answer. Lines are appended without a lock. One that is torn or
// damaged fails its digest and is found again, and a file that has grown too large starts afresh.
#pragma once

#include "support/text.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace flagman {

class FactCache {
public:
  // The answer must be one line. If `find` has none, nothing is kept and the answer is empty.
  std::string answer(std::string_view question,
                     llvm::function_ref<std::optional<std::string>()> find);

private:
  void store(const std::string& line);

  std::string m_path;
  std::optional<std::string> m_lines;
};

} // namespace flagman
