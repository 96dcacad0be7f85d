// The keys of `when` and `unless`: what each one finds in a command, and what it reads to do so.
#pragma once

#include "planning/policy/match_context.hpp"

namespace flagman {

// What a key's answer depends on. Whatever caches an answer, or asks whether it could have changed,
// goes by this and keeps no list of its own.
struct Reads {
  enum class Subject : uint8_t {
    circumstances, // the machine, the toolchain, the configuration or a variable
    purpose,       // what the command does: its step and its language
    options,
    paths, // of the source and the output
    source_text,
    evidence, // what only an audit has, such as a CMake cache
  };
  using ArgumentTest = bool (*)(const Argument& argument, const MatchContext& context);

  Subject subject;
  // Any key may read the program and the options in the tables. But macros, include directories and
  // unknown options differ from file to file, so of those a key reads only the ones that pass this
  // test, or that fit the condition's values.
  ArgumentTest argument = nullptr;
  bool fitting_arguments = false;
  // Besides a condition's own, and those that choose the toolchain. Separated by spaces.
  std::string_view variables;
};

// Whether it is a macro, an include directory or an unknown option, which a key has to declare in
// order to read.
bool needs_declaring(const Argument& argument);

struct ConditionKey {
  enum class Kind : uint8_t { name, glob, path, version, truth, flag, variable, cache };

  std::string_view name;
  Kind kind;
  // The command's values, of which one has to fit. Empty ones are unknown and fit nothing.
  void (*values)(const MatchContext& context, Words& found);
  Reads reads;
  std::string_view choices; // for a name: the values that make sense, if they are few

  // Whether it may have to read files or ask a compiler.
  bool is_costly() const;
};

// A hazard has further keys, for what only an audit sees.
enum class KeysOf : uint8_t { rule, hazard };

// In the order of their cost.
std::span<const ConditionKey> condition_keys(KeysOf owner);
// One of the elements of condition_keys(); null for an unknown name.
const ConditionKey* find_condition_key(std::string_view name);

} // namespace flagman
