// Takes out of a bundle what a stranger has no need of: who the user is, and what may be a secret.
#pragma once

#include "state/record.hpp"

#include <set>

namespace flagman {

class Redactor {
public:
  // Knows the user who runs it, by the environment and by /etc/passwd.
  Redactor();

  // Notes the user behind a directory such as /home/NAME, since someone else may have built it.
  void learn_from(std::string_view directory);

  std::string text(std::string_view text) const;
  // Redacts each string of a JSON text, but no key.
  std::string json(std::string_view json) const;
  // Written anew from its parsed values, so that no spacing, quoting or comment hides a secret.
  std::string rule_file(std::string_view toml) const;

private:
  void add_home(std::string_view directory);
  void add_name(std::string_view name);
  std::string string_of(std::string_view text) const;
  std::string toml_key(const Node& node) const;
  std::string toml_value(const Node& node, bool is_secret) const;
  Words toml_members(const Node& table, bool is_secret) const;

  // In lower case, and backwards, so that /home/me/work is tried before /home/me.
  std::set<std::string, std::greater<>> m_homes;
  std::set<std::string, std::greater<>> m_names;
};

} // namespace flagman
