// How options bear on each other: which are rivals, and what one implies or undoes.
#pragma once

#include "planning/command/command.hpp"

namespace flagman {

// What an option sets. Of the options with one key, only the last counts: ifx's -r8 and
// "-real-size 64" both give {"real-size", "64"}, and -fno-inline gives {"-finline", "off"}.
struct Setting {
  std::string key; // empty for an input, a library, an include directory and their like
  std::string value;

  bool operator==(const Setting&) const = default;
};

Setting setting_of(const Argument& argument);
// The value that the command ends up with, also by an option that implies it. Empty if it has none.
std::string setting_in(const Command& command, std::string_view key);
// The optimisation level, such as "2" or "s", which without -O is the compiler's default.
std::string optimisation_level(const Command& command);

// The value in a form in which equal meanings are equal text.
std::string_view comparable_value(const Argument& argument);
// Whether the two would do the same: -DX and "-D X=1", or two spellings of one option.
bool same_meaning(const Argument& a, const Argument& b);
// Whether only one of the two can be in effect.
bool are_rivals(const Argument& a, const Argument& b);
// Whether `later` may undo `earlier`, wholly or in part, by standing after it.
bool overrides(const Argument& later, const Argument& earlier, Dialect dialect);
// Whether `other` undoes `argument` wherever it stands, as -w does a warning.
bool outranks(const Argument& other, const Argument& argument, Dialect dialect);
// The same as are_rivals() for the linker's own options, such as "-z now" and "-z lazy".
bool are_linkers_rivals(const Argument& a, const Argument& b);
bool implies_others(const Argument& argument, Dialect dialect);

// The kind of options among which this one's place matters; empty when it does not.
std::string_view order_of(const Argument& argument);
// Whether the two lists differ at most in an order that has no effect.
bool same_effect(std::span<const Argument> a, std::span<const Argument> b, Dialect dialect);

// What a shorthand such as -Ofast stands for; empty for any other option.
Words longhand_of(const Argument& argument, Dialect dialect);
// The option that puts `wanted` into effect without naming it; null when there is none.
const Argument* find_implying(const Command& command, const Argument& wanted);
// -fno-inline for -finline, and the reverse. Empty for an option that is no switch.
std::string negation_of(const Argument& argument);

} // namespace flagman
