// Takes a line of shell apart without running any of it.
#pragma once

#include "support/system.hpp"

namespace flagman {

struct SimpleCommand {
  Words words;            // without redirections
  int depth = 0;          // how many parentheses stand around it
  std::string unexpanded; // the first word with a `command`, $(command) or $VARIABLE in it
  Variables spellings;    // those words and the globs, each with how it was written
};

// The commands between ;, &&, ||, |, & and parentheses.
std::vector<SimpleCommand> split_shell_line(std::string_view line);

} // namespace flagman
