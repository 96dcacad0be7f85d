// The regular expressions of a [[failure]].
//
//   cannot find -l(?<library>[^ :]+)
//
// They are POSIX's extended ones, with named groups and the shorthands \d, \w and \S. There are no
// back-references, so no expression takes exponential time.
#pragma once

#include "support/system.hpp"

#include <memory>

namespace llvm {
class Regex;
}

namespace flagman {

class Regex {
public:
  enum class LetterCase : uint8_t { matters, ignored };

  Regex(std::string_view source, LetterCase letter_case);

  // Why it is no valid expression; empty if it is one.
  std::string fault() const;
  bool occurs_in(std::string_view text) const;
  // The named groups that matched something; nothing if the expression does not occur.
  std::optional<Variables> captures_in(std::string_view text) const;

  // One for each group, and empty for a group without a name.
  const Words& group_names() const { return m_group_names; }
  // Plain text that every match holds, in lower case, the longest first.
  const Words& literals() const { return m_literals; }

private:
  const llvm::Regex& compiled() const;

  std::string m_posix;
  LetterCase m_letter_case;
  Words m_group_names;
  Words m_literals;
  bool m_refers_back = false;
  // Most expressions are never tried, since no line has their literals.
  mutable std::shared_ptr<llvm::Regex> m_compiled;
};

} // namespace flagman
