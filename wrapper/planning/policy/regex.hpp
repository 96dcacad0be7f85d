// The regular expressions of a [[failure]], which RE2 matches against bytes.
//
//   cannot find -l(?<library>[^ :]+)
//
// They are POSIX's extended ones, with named groups and RE2's shorthands, such as \d. There are no
// back-references, so no expression takes exponential time.
#pragma once

#include "support/system.hpp"

#include <memory>

namespace re2 {
class RE2;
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
  // `text` with `replacement` for each match.
  std::string replaced_in(std::string text, const std::string& replacement) const;

  const Words& group_names() const { return m_group_names; }

private:
  friend class RegexSet;
  const re2::RE2& compiled() const;

  std::string m_pattern; // as RE2 reads it, where only the named groups capture
  LetterCase m_letter_case;
  Words m_group_names;
  mutable std::shared_ptr<re2::RE2> m_compiled; // most are never tried alone
};

// Looks for many expressions, in any letter case, in one pass over a text.
class RegexSet {
public:
  // They have to outlive it.
  explicit RegexSet(std::vector<const Regex*> members);

  // The indices of those that occur, in ascending order.
  std::vector<int> occurring_in(std::string_view text) const;

private:
  struct Automaton;

  std::vector<const Regex*> m_members;
  std::shared_ptr<Automaton> m_automaton; // null if they are too many for one
};

} // namespace flagman
