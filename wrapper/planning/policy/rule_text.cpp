// Writes a rule as TOML.
#include "planning/policy/rule.hpp"
#include "planning/policy/toml.hpp"

#include <sstream>

namespace flagman {
namespace {

toml::toml_formatter formatter_for(const toml::node& value) {
  return toml::toml_formatter(value, toml::format_flags::allow_unicode_strings |
                                         toml::format_flags::indent_array_elements);
}

toml::array array_of(const Words& texts) {
  toml::array array;
  for (const std::string& text : texts) {
    array.push_back(text);
  }
  return array;
}

toml::table inline_table() {
  toml::table table;
  table.is_inline(true);
  return table;
}

void add_condition(toml::table& clause, const Condition& condition) {
  toml::table* owner = &clause;
  std::string_view key = condition.name();
  if (!condition.variable.empty()) {
    owner = clause.insert(key, inline_table()).first->second.as_table();
    key = condition.variable;
  }
  toml::array values;
  for (const std::string& value : condition.values) {
    if (condition.key->kind == ConditionKey::Kind::truth) {
      values.push_back(value == "true");
    } else {
      values.push_back(value);
    }
  }
  if (values.size() == 1) {
    owner->insert(key, values.front());
  } else {
    owner->insert(key, std::move(values));
  }
}

// toml++ sorts a table's keys, so each is written by itself, in the order that people read a rule.
class RuleWriter {
public:
  void add(std::string_view key, const toml::node& value) {
    m_text << key << " = " << formatter_for(value) << '\n';
  }

  void add_text(std::string_view key, std::string_view text) {
    if (!text.empty()) {
      add(key, toml::value<std::string>(text));
    }
  }

  void add_list(std::string_view key, const Words& texts) {
    if (!texts.empty()) {
      add(key, array_of(texts));
    }
  }

  void add_table(std::string_view key, const toml::table& table) {
    if (!table.empty()) {
      add(key, table);
    }
  }

  void add_clauses(std::string_view key, const std::vector<Clause>& clauses) {
    toml::array tables;
    for (const Clause& clause : clauses) {
      toml::table table = inline_table();
      for (const Condition& condition : clause) {
        add_condition(table, condition);
      }
      tables.push_back(std::move(table));
    }
    if (tables.size() == 1) {
      add(key, tables.front());
    } else if (!tables.empty()) {
      add(key, tables);
    }
  }

  // They are made in order, so each gets a line with a dotted key.
  void add_replacements(const std::vector<std::pair<std::string, Words>>& replacements) {
    for (const auto& [pattern, words] : replacements) {
      m_text << "replace." << formatter_for(toml::value<std::string>(pattern)) << " = "
             << formatter_for(array_of(words)) << '\n';
    }
  }

  // A date was read as one, so it is written as it stands.
  void add_date(std::string_view key, std::string_view date) {
    if (!date.empty()) {
      m_text << key << " = " << date << '\n';
    }
  }

  std::string text() const { return "[[rule]]\n" + m_text.str(); }

private:
  std::ostringstream m_text;
};

} // namespace

std::string rule_text(const Rule& rule) {
  toml::table environment = inline_table();
  for (const auto& [name, value] : rule.environment) {
    environment.insert(name, value);
  }
  RuleWriter writer;
  writer.add_text("id", rule.id);
  writer.add_text("why", rule.why);
  writer.add_text("link", rule.link);
  writer.add_date("expires", rule.expires);
  writer.add_clauses("when", rule.guard.when);
  writer.add_clauses("unless", rule.guard.unless);
  writer.add_text("language", name_of(rule.language));
  writer.add_text("compiler", rule.compiler);
  writer.add_list("remove", rule.options.remove);
  writer.add_replacements(rule.options.replace);
  writer.add_list("keep_last", rule.options.keep_last);
  writer.add_list("undefine", rule.options.undefine);
  writer.add_list("define", rule.options.define);
  writer.add_list("add", rule.options.add);
  writer.add_table("env", environment);
  writer.add_text("warn", rule.warn);
  writer.add_text("deny", rule.deny);
  return writer.text();
}

} // namespace flagman
