// Finds options by meaning, whatever their spelling.
#pragma once

#include "command/command.hpp"

namespace flagman {

// Whether the two would do the same: -DX and "-D X=1", or two spellings of one option.
bool same_meaning(const Argument& a, const Argument& b);

// The kind of options among which this one's place matters; empty when it does not.
std::string_view order_of(const Argument& argument);

// The words that a list in a rule stands for. Each string is one word, except that an option may
// be followed by a space and its value, as in "-isystem /opt/include".
Words rule_words(std::span<const std::string> texts);

// An option whose value is a glob, such as -march=* or -Wl,-rpath,/opt/*. Without a value it
// matches any, and -DNAME matches any definition of NAME.
class Pattern {
public:
  explicit Pattern(const std::string& text);

  // Whether the arguments from `index` on are what the pattern describes.
  bool matches_at(const Command& command, size_t index) const;
  bool found_in(const Command& command) const;
  // How many arguments a match covers: more than one only for lists such as -Wl,A,B.
  size_t length() const { return m_wanted.arguments.size(); }

private:
  Command m_wanted;
};

} // namespace flagman
