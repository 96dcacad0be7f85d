// The `when` and `unless` of a rule or a hazard.
#pragma once

#include "command/pattern.hpp"
#include "policy/condition_keys.hpp"
#include "policy/subject.hpp"
#include "support/version.hpp"

namespace flagman {

// One key with its values, any of which will do.
struct Condition {
  const ConditionKey* key = nullptr;
  Words values;
  std::string variable; // for `env` and `cache`
  std::vector<VersionRange> ranges;
  mutable std::vector<Pattern> parsed_flags; // on first use, which most conditions never have

  std::string_view name() const;
  bool holds(const Subject& subject) const;
  // As it could be written in a rule file: rocm = ">=6.1, <7".
  std::string text() const;
  // What the subject has in its place.
  std::string actual(const Subject& subject) const;
};

// Conditions that must all hold. The cheap ones come first, so that most launches ask for no facts.
using Clause = std::vector<Condition>;

// A table is one clause, and a list of tables is several, any of which will do.
std::vector<Clause> read_clauses(TableReader& reader, const Node& node, KeysOf owner);
struct Guard {
  std::vector<Clause> when; // holds if there is none
  std::vector<Clause> unless;

  // Those of all clauses.
  std::vector<const Condition*> conditions() const;
  bool admits(const Subject& subject) const;
  // What an admitted subject has that `when` asks for: "-fvisibility=hidden, kokkos 4.0.01".
  std::string evidence(const Subject& subject) const;
  // A sentence on the condition that keeps the subject out; empty if none does.
  std::string why_not(const Subject& subject) const;
};

} // namespace flagman
