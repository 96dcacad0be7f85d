// What a command comes down to, in a form in which equal effects are equal.
#pragma once

#include "audit/audit_facts.hpp"
#include "audit/roots.hpp"

namespace flagman {

// One difference. Options that only one side has come without a topic.
struct Change {
  std::string topic;
  std::string before;
  std::string after;

  auto operator<=>(const Change&) const = default;
};

struct Effect {
  Variables properties; // the language and the compilers, as far as they are known
  Variables options;    // each by what it sets, so that a later one has replaced an earlier
  std::map<std::string, Words> orders; // the options whose order matters, by their kind
  Words rules;
};

// `as_asked` leaves out what flagman's rules did.
Effect effect_of(const FoundCommand& found, bool as_asked, AuditFacts& facts, const Roots& roots);

std::vector<Change> compare(const Effect& a, const Effect& b);

} // namespace flagman
