// Makes a rule's edits to a command. Making them again changes nothing.
#pragma once

#include "policy/rule.hpp"

namespace flagman {

// One change, in the words of the compiler. Either side may be empty.
struct Edit {
  std::string action; // the key of the rule that asked for it
  Words removed;
  Words added;

  bool operator==(const Edit&) const = default;
};

// Applies `actions` in order, and returns what each of them changed.
std::vector<std::vector<Edit>> edit_command(Command& command,
                                            std::span<const OptionActions> actions);

// Has the command's sources compiled as the language that -x calls `name`.
void force_language(Command& command, std::string_view name);

} // namespace flagman
