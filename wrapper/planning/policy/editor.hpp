// Makes a rule's edits to a command. Making them again changes nothing.
#pragma once

#include "planning/policy/rule.hpp"

namespace flagman {

// The keys of a rule that do something. `runtime` is a GPU's library that `language` made
// necessary.
enum class Action : uint8_t {
  unknown,
  remove,
  replace,
  keep_last,
  undefine,
  define,
  add,
  language,
  compiler,
  env,
  warn,
  deny,
  runtime
};

constexpr auto names_of(Action) {
  return std::to_array<std::string_view>({"", "remove", "replace", "keep_last", "undefine",
                                          "define", "add", "language", "compiler", "env", "warn",
                                          "deny", "runtime"});
}

inline bool edits_options(Action action) {
  return action >= Action::remove && action <= Action::add;
}

// One change, in the words of the compiler. Either side may be empty.
struct Edit {
  Action action = Action::unknown;
  Words removed;
  Words added;

  bool operator==(const Edit&) const = default;
};

// A rule that matched a command, with what it changed.
struct AppliedRule {
  std::string id;
  std::string why;
  Origin origin;
  std::vector<Edit> edits;
};

// Applies `actions` in order, and returns what each of them changed. An option that is added is in
// effect afterwards, and one that is removed is not. Fails where that would rest on a guess.
Result<std::vector<std::vector<Edit>>> edit_command(Command& command,
                                                    std::span<const OptionActions> actions);

} // namespace flagman
