// Turns a treatment into rules. A trial runs under the very rules that the user is then given.
#pragma once

#include "inspecting/bisect/search.hpp"
#include "inspecting/bisect/suspects.hpp"

namespace flagman {

class CureRules {
public:
  // `project` is the directory that the rules' paths start from, as far as they can. The rules take
  // no id that `policy` has. `expires` is a date, YYYY-MM-DD. No rule holds for `other_sources`.
  CureRules(std::span<const Suspect> suspects, std::string_view project, const Policy& policy,
            std::string expires, const Words& other_sources = {});

  // A rule for each compiler and cure, as they would stand in a rule file.
  std::string text_for(const Treatment& treatment) const;

private:
  Rule rule_for(std::span<const size_t> files, const Cure& cure, Words& taken_ids) const;

  std::span<const Suspect> m_suspects;
  Words m_globs; // for each suspect, one that matches no other
  Words m_taken_ids;
  std::string m_expires;
};

// A glob for `path` that matches no other of `namesakes`, which hold it. It starts from `project`,
// as far as it can.
std::string glob_apart(const std::string& path, std::string_view project, const Words& namesakes);
// What the condition `compiler` calls it.
std::string rule_name_of(const Compiler& compiler);
// Those that a new rule cannot have.
Words ids_taken_in(const Policy& policy);
// An id made of `words`, which is added to `taken`.
std::string new_id(std::string_view words, Words& taken);

// The date on which a rule that is written at `seconds` since the epoch is due for review.
std::string expiry_date(double seconds);

// The text `old` of the rule file at `path`, with `rules` at its end. Fails if that would not load.
Result<std::string> with_rules(const std::string& old, std::string_view rules,
                               const std::string& path);
// Appends to the rule file at `path`, or creates it. A file that would not load is left as it is.
Status append_rules(const std::string& path, std::string_view rules);

} // namespace flagman
