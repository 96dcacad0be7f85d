#include "planning/policy/rule.hpp"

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
  std::string (*value)(const MatchContext& context);
};

constexpr auto k_named_facts = std::to_array<NamedFact>({
    {"kokkos.arch",
     [](auto& s) { return s.kokkos() != nullptr ? s.kokkos()->architecture() : ""; }},
    {"machine.arch", [](auto& s) { return s.machine.profile.arch; }},
    {"machine.gtl", [](auto& s) { return s.machine.profile.gtl; }},
});

// Whether `last`, the end of `texts`, lacks a value for every compiler that knows it. A bare -u is
// incomplete for GCC, but whole for XL Fortran.
bool always_takes_value(const std::string& last, const Words& texts) {
  const Spelling* for_gcc = find_spelling(last, Dialect::gcc);
  if (for_gcc == nullptr || !for_gcc->needs_next(last)) {
    return false;
  }
  Command scratch;
  scratch.read(rule_words(texts, Dialect::gcc), Dialect::gcc);
  for (size_t i = 0; i < k_names_of<Dialect>.size(); ++i) {
    const Spelling* spelling = find_spelling(last, static_cast<Dialect>(i));
    if (spelling != nullptr && spelling->text == last && !spelling->needs_next(last)) {
      return false;
    }
  }
  return scratch.incomplete;
}

// Catches what would otherwise surface as a puzzling message from the compiler.
void check_words(TableReader& reader, const Node& node, const Words& texts) {
  if (node.key == "define" || node.key == "undefine") {
    if (std::ranges::any_of(texts, [](const std::string& text) { return text.starts_with('-'); })) {
      reader.complain(node, formatted(R"("{}" takes macros without -D or -U)", node.key));
    }
    return;
  }
  if (!texts.empty() && always_takes_value(texts.back(), texts)) {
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
    rule.language = named<Language>(reader.choice(entry, "cuda hip c++"));
  } else if (entry.kind == Node::Kind::date) {
    rule.expires = entry.text;
  } else {
    reader.complain(entry, R"("expires" takes a date without quotes, such as 2027-06-01)");
  }
}

} // namespace

Rule read_rule(TableReader& reader, const Node& node) {
  Rule rule = {.origin = reader.origin(node)};
  reader.table(node, k_keys, "id why", [&](const Node& entry) { read_entry(reader, entry, rule); });
  return rule;
}

Words option_texts(const Rule& rule) {
  Words texts = {rule.compiler};
  for (const auto& list : k_lists) {
    append(texts, rule.options.*list.member);
  }
  for (const auto& [pattern, words] : rule.options.replace) {
    texts.push_back(pattern);
    append(texts, words);
  }
  return texts;
}

Words variables_named_in(std::string_view text) {
  Words names;
  llvm::StringRef rest = llvm::StringRef(text).split("${").second;
  for (; !rest.empty(); rest = rest.split("${").second) {
    const llvm::StringRef name = rest.split('}').first;
    if (!name.contains('.')) {
      names.push_back(name.str());
    }
  }
  return names;
}

Result<std::string> expand(const Rule& rule, std::string_view text, const MatchContext& context) {
  std::string result;
  for (size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    const size_t end = text.find('}', start);
    if (end == std::string_view::npos) {
      return fail("{}: rule {} has ${{ without }}", rule.origin.text(), rule.id);
    }
    const std::string_view name = text.substr(start + 2, end - start - 2);
    std::optional<std::string> value(context.facts.find_variable(name));
    if (const auto* fact = std::ranges::find(k_named_facts, name, &NamedFact::name);
        fact != k_named_facts.end()) {
      value = fact->value(context);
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

Result<OptionActions> expand(const Rule& rule, const MatchContext& context) {
  OptionActions actions = rule.options;
  actions.rule = formatted("{}: rule {}", rule.origin.text(), rule.id);
  // This comes first, so that the value of a variable is never taken apart.
  for (Words* texts : {&actions.remove, &actions.keep_last, &actions.add}) {
    *texts = separate_options(*texts, context.command.dialect);
  }
  const auto expand_all = [&](Words& texts) -> Status {
    for (std::string& text : texts) {
      if (text != k_matched_option) {
        text = TRY(expand(rule, text, context));
      }
    }
    std::erase(texts, ""); // a variable that is set but empty adds nothing
    return success();
  };
  for (const auto& list : k_lists) {
    TRY_STATUS(expand_all(actions.*list.member));
  }
  for (auto& [pattern, words] : actions.replace) {
    pattern = TRY(expand(rule, pattern, context));
    words = separate_options(words, context.command.dialect);
    TRY_STATUS(expand_all(words));
  }
  return actions;
}

} // namespace flagman
