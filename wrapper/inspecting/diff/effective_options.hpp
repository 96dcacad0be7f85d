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
  std::string family;
  std::string version; // empty when it is unknown
};

struct EffectiveOptions {
  struct Option {
    std::string value; // equal for two spellings of one meaning
    std::string text;
    const Argument* argument = nullptr; // in `command`
    bool is_wrappers = false;           // an MPI wrapper has added it
  };

  std::shared_ptr<const Command> command;
  std::string language;
  CompilerInUse compiler;
  CompilerInUse host;
  // Each by what it sets, so that a later one has replaced an earlier.
  std::map<std::string, Option> options;
  std::map<std::string, Words> orders; // the options whose order matters, by their kind
  Variables variables;                 // that the compiler reads, but for the following
  Variables option_variables;          // whose options are among `options`
  Words rules;
  Variables rule_additions; // by the rules' ids
  std::string mpi;
  // The MPI wrapper that the command names, if `compiler` is the one that it ran.
  std::optional<CompilerInUse> wrapper;
  // A digest of each compiler's files and settings, which is comparable within one `scope`.
  Variables installations;
  std::string scope;
};

// `found` has at most one source.
EffectiveOptions effective_options(const FoundCommand& found, const Comparison& comparison,
                                   PastFacts& facts);

std::vector<Change> compare(EffectiveOptions a, EffectiveOptions b);

} // namespace flagman
