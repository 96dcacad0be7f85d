#include "policy/rule.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

template <typename Owner, typename Value>
struct Field {
  std::string_view key;
  Value Owner::* member;
};

constexpr auto k_texts = std::to_array<Field<Rule, std::string>>({
    {"id", &Rule::id},
    {"why", &Rule::why},
    {"link", &Rule::link},
    {"compiler", &Rule::compiler},
    {"warn", &Rule::warn},
    {"deny", &Rule::deny},
});

constexpr auto k_lists = std::to_array<Field<OptionActions, Words>>({
    {"remove", &OptionActions::remove},
    {"keep_last", &OptionActions::keep_last},
    {"undefine", &OptionActions::undefine},
    {"define", &OptionActions::define},
    {"add", &OptionActions::add},
});

constexpr std::string_view k_keys =
    "id why link expires when unless add remove replace keep_last define "
    "undefine language compiler env warn deny";

struct NamedFact {
  std::string_view name;
  std::string (*value)(const Subject& subject);
};

constexpr auto k_named_facts = std::to_array<NamedFact>({
    {"kokkos.arch",
     [](auto& s) { return s.kokkos() != nullptr ? s.kokkos()->architecture() : ""; }},
    {"machine.arch", [](auto& s) { return s.machine.profile.arch; }},
    {"machine.gtl", [](auto& s) { return s.machine.profile.gtl; }},
});

// Catches what would otherwise surface as a puzzling message from the compiler.
void check_words(TableReader& reader, const Node& node, const Words& texts) {
  if (node.key == "define" || node.key == "undefine") {
    if (std::ranges::any_of(texts, [](const std::string& text) { return text.starts_with('-'); })) {
      reader.complain(node, formatted(R"("{}" takes macros without -D or -U)", node.key));
    }
    return;
  }
  Command scratch;
  scratch.read(rule_words(texts), Dialect::gcc);
  if (scratch.incomplete) {
    reader.complain(node, formatted(R"("{}" lacks its value)", texts.back()));
  }
}

void read_entry(TableReader& reader, const Node& entry, Rule& rule) {
  if (const auto* text = std::ranges::find(k_texts, entry.key, [](auto& f) { return f.key; });
      text != k_texts.end()) {
    rule.*text->member = reader.string(entry);
  } else if (const auto* list =
                 std::ranges::find(k_lists, entry.key, [](auto& f) { return f.key; });
             list != k_lists.end()) {
    rule.options.*list->member = reader.strings(entry);
    if (!listed("remove keep_last", entry.key)) {
      check_words(reader, entry, rule.options.*list->member);
    }
  } else if (entry.key == "when" || entry.key == "unless") {
    (entry.key == "when" ? rule.guard.when : rule.guard.unless) =
        read_clauses(reader, entry, KeysOf::rule);
  } else if (entry.key == "replace") {
    reader.entries(entry, [&](const Node& pair) {
      check_words(reader, pair,
                  rule.options.replace.emplace_back(pair.key, reader.strings(pair)).second);
    });
  } else if (entry.key == "env") {
    reader.entries(entry, [&](const Node& setting) {
      const bool as_written =
          setting.kind == Node::Kind::integer || setting.kind == Node::Kind::string;
      rule.environment[std::string(setting.key)] =
          as_written ? std::string(setting.text) : reader.string(setting);
    });
  } else if (entry.key == "language") {
    rule.language = language_named(reader.choice(entry, "cuda hip c++"));
  } else if (entry.kind == Node::Kind::date) {
    rule.expires = entry.text;
  } else {
    reader.complain(entry, R"("expires" takes a date without quotes, such as 2027-06-01)");
  }
}

std::string toml_string(std::string_view text) {
  return '"' + replace_all(backslash_before("\\\"", text), "\n", "\\n") + '"';
}

std::string toml_list(Words texts) {
  std::ranges::transform(texts, texts.begin(), toml_string);
  return '[' + join(texts, ", ") + ']';
}

template <typename Range, typename Text>
std::string toml_table(const Range& items, const Text& text_of) {
  Words texts;
  std::ranges::transform(items, std::back_inserter(texts), text_of);
  return texts.empty() ? "" : "{ " + join(texts, ", ") + " }";
}

std::string clauses_text(const std::vector<Clause>& clauses) {
  Words tables;
  for (const Clause& clause : clauses) {
    tables.push_back(toml_table(clause, &Condition::text));
  }
  return tables.size() > 1 ? '[' + join(tables, ", ") + ']' : join(tables, "");
}

} // namespace

Rule read_rule(TableReader& reader, const Node& node) {
  Rule rule = {.origin = reader.origin(node)};
  reader.table(node, k_keys, "id why", [&](const Node& entry) { read_entry(reader, entry, rule); });
  return rule;
}

Result<std::string> expand(const Rule& rule, std::string_view text, const Subject& subject) {
  std::string result;
  for (size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    const size_t end = text.find('}', start);
    if (end == std::string_view::npos) {
      return fail("{}: rule {} has ${{ without }}", rule.origin.text(), rule.id);
    }
    const std::string_view name = text.substr(start + 2, end - start - 2);
    std::optional<std::string> value(subject.facts.find_variable(name));
    if (const auto* fact = std::ranges::find(k_named_facts, name, &NamedFact::name);
        fact != k_named_facts.end()) {
      value = fact->value(subject);
      value = value->empty() ? std::nullopt : value;
    }
    if (!value) {
      return fail("{}: rule {} uses ${{{}}}, which is not set", rule.origin.text(), rule.id, name);
    }
    result.append(text.substr(0, start)).append(*value);
    text.remove_prefix(end + 1);
  }
  return result.append(text);
}

Result<OptionActions> expand(const Rule& rule, const Subject& subject) {
  OptionActions actions = rule.options;
  const auto expand_all = [&](Words& texts) -> Status {
    for (std::string& text : texts) {
      if (text != k_matched_option) {
        text = TRY(expand(rule, text, subject));
      }
    }
    std::erase(texts, ""); // a variable that is set but empty adds nothing
    return success();
  };
  for (const auto& list : k_lists) {
    TRY_STATUS(expand_all(actions.*list.member));
  }
  for (auto& [pattern, words] : actions.replace) {
    pattern = TRY(expand(rule, pattern, subject));
    TRY_STATUS(expand_all(words));
  }
  return actions;
}

std::string rule_text(const Rule& rule) {
  std::string text = "[[rule]]\n";
  const auto line = [&](std::string_view key, bool present, const std::string& value) {
    text += present && !value.empty() ? formatted("{} = {}\n", key, value) : "";
  };
  for (const auto& field : k_texts) {
    line(field.key, !(rule.*field.member).empty(), toml_string(rule.*field.member));
  }
  line("expires", true, rule.expires);
  line("when", true, clauses_text(rule.guard.when));
  line("unless", true, clauses_text(rule.guard.unless));
  line("language", rule.language != Language::none, toml_string(name_of(rule.language)));
  for (const auto& list : k_lists) {
    line(list.key, !(rule.options.*list.member).empty(), toml_list(rule.options.*list.member));
  }
  line("replace", true, toml_table(rule.options.replace, [](const auto& pair) {
         return toml_string(pair.first) + " = " + toml_list(pair.second);
       }));
  line("env", true, toml_table(rule.environment, [](const auto& setting) {
         return setting.first + " = " + toml_string(setting.second);
       }));
  return text;
}

} // namespace flagman
