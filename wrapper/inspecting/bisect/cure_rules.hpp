// Turns a treatment into rules. A trial runs under the very rules that the user is then given.
#pragma once

#include "inspecting/bisect/search.hpp"
#include "inspecting/bisect/suspects.hpp"

namespace flagman {

class CureRules {
public:
  // `project` is the directory that the rules' paths start from, as far as they can. The rules take
  // no id that `policy` has. `expires` is a date, YYYY-MM-DD.
  CureRules(std::span<const Suspect> suspects, std::string_view project, const Policy& policy,
            std::string expires);

  // A rule for each compiler and cure, as they would stand in a rule file.
  std::string text_for(const Treatment& treatment) const;

private:
  Rule rule_for(std::span<const size_t> files, const Cure& cure, Words& taken_ids) const;

  std::span<const Suspect> m_suspects;
  Words m_globs; // for each suspect, one that matches no other
  Words m_taken_ids;
  std::string m_expires;
};

// The date on which a rule that is written at `seconds` since the epoch is due for review.
std::string expiry_date(double seconds);

// Appends to the rule file at `path`, or creates it. A file that would not load is left as it is.
Status append_rules(const std::string& path, std::string_view rules);

} // namespace flagman
