// What a command comes down to, in a form in which equal effects are equal.
#pragma once

#include "inspecting/diff/roots.hpp"
#include "inspecting/ingest/past_facts.hpp"

namespace flagman {

// One difference. Options that only one side has come without a topic.
struct Change {
  std::string topic;
  std::string before;
  std::string after;

  auto operator<=>(const Change&) const = default;
};

// What holds for both sides of one comparison.
struct Comparison {
  const Roots& roots;
  VariableNames variables; // those that are known on both sides
  bool as_asked = false;   // leave out what flagman's rules did
};

// A compiler as the command names it, and as far as it is known.
struct CompilerInUse {
  std::string program;
  std::string identity; // "gcc 12.2.0"; empty without a version
};

struct EffectiveOptions {
  struct Option {
    std::string value; // equal for two spellings of one meaning
    std::string text;
  };

  std::string language;
  CompilerInUse compiler;
  CompilerInUse host;
  // Each by what it sets, so that a later one has replaced an earlier.
  std::map<std::string, Option> options;
  std::map<std::string, Words> orders; // the options whose order matters, by their kind
  Variables variables;                 // that the compiler reads, but for the following
  Variables option_variables;          // whose options are among `options`
  Words rules;
};

// `found` has at most one source.
EffectiveOptions effective_options(const FoundCommand& found, const Comparison& comparison,
                                   PastFacts& facts);

std::vector<Change> compare(const EffectiveOptions& a, const EffectiveOptions& b);

} // namespace flagman
