// Takes out of a bundle or a stamp what a stranger has no need of: who the user is, and what may be
// a secret.
#pragma once

#include "state/record.hpp"

#include <llvm/ADT/StringMap.h>

#include <set>

namespace flagman {

class Redactor {
public:
  // Knows the user who runs it, by the environment and by /etc/passwd.
  Redactor();

  // Call it for all records first, since one may quote the secret of another without its name.
  void learn_from(const Record& record);
  // Has `name` stand in place of that directory.
  void name_root(const std::string& directory, std::string_view name);

  // The record as it may be passed on. Its output still holds what the compiler quoted.
  std::string line_of(Record record);

  std::string text(std::string_view text) const;
  // Redacts each string of a JSON text, but no key.
  std::string json(std::string_view json);
  // Written anew from its parsed values, so that no spacing, quoting or comment hides a secret.
  std::string rule_file(std::string_view toml) const;

private:
  void add_home(std::string_view directory);
  void add_name(std::string_view name);
  void add_owner_of(std::string_view directory);
  std::string without_user(std::string text) const;
  std::string string_of(std::string_view text) const;
  std::string toml_key(const Node& node) const;
  std::string toml_value(const Node& node, bool is_secret) const;
  Words toml_members(const Node& table, bool is_secret) const;

  // In lower case, and backwards, so that /home/me/work is tried before /home/me.
  std::set<std::string, std::greater<>> m_homes;
  std::set<std::string, std::greater<>> m_names;
  std::map<std::string, std::string, std::greater<>> m_roots;
  // Most words are those of many commands. Both sides are strings of JSON.
  llvm::StringMap<std::string> m_redacted;
};

} // namespace flagman
