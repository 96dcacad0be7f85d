// What each key of `when` and `unless` looks at.
#pragma once

#include "policy/subject.hpp"

namespace flagman {

struct ConditionKey {
  enum class Kind : uint8_t { name, glob, path, version, truth, flag, variable, cache };

  std::string_view name;
  Kind kind;
  // The subject's values, of which one has to fit. Empty ones are unknown and fit nothing.
  void (*values)(const Subject& subject, Words& found);
  std::string_view choices; // for a name: the values that make sense, if they are few

  // Whether it may have to read files or ask a compiler.
  bool is_costly() const;
};

// The keys lie in one array, in the order of their cost.
const ConditionKey* find_condition_key(std::string_view name);

// A hazard has further keys, for what only an audit sees.
enum class KeysOf : uint8_t { rule, hazard };

// Separated by spaces.
std::string_view condition_keys(KeysOf owner);

} // namespace flagman
