#include "policy/conditions.hpp"

#include "policy/condition_keys.hpp"
#include "support/paths.hpp"
#include "toolchain/cmake.hpp"

#include <algorithm>
#include <array>

namespace flagman {

namespace {

using Kind = ConditionKey::Kind;

void read_value(TableReader& reader, const Node& node, Condition& condition) {
  const ConditionKey& key = *condition.key;
  if (key.kind == Kind::truth || (key.kind == Kind::cache && node.kind == Node::Kind::boolean)) {
    condition.values.emplace_back(reader.boolean(node) ? "true" : "false");
    return;
  }
  const bool is_number =
      node.kind == Node::Kind::integer && (key.kind == Kind::version || key.kind == Kind::variable);
  const bool is_blank = node.kind == Node::Kind::string && key.kind == Kind::variable;
  std::string value = is_number || is_blank ? std::string(node.text) : reader.string(node);
  if (key.kind == Kind::name) {
    value = key.choices.empty() ? lower(value) : reader.choice(node, key.choices);
  } else if (key.kind == Kind::version) {
    if (Result<VersionRange> range = VersionRange::parse(value)) {
      condition.ranges.push_back(std::move(*range));
    } else {
      reader.complain(node, take_failure(range.takeError()).message);
    }
  }
  condition.values.push_back(std::move(value));
}

Clause read_clause(TableReader& reader, const Node& node, KeysOf owner) {
  Clause clause;
  clause.reserve(node.count);
  const auto add = [&](const ConditionKey* key, const Node& values, std::string_view variable) {
    Condition& condition =
        clause.emplace_back(Condition{.key = key, .variable = std::string(variable)});
    TableReader::each(values, [&](const Node& value) { read_value(reader, value, condition); });
    if (condition.values.empty()) {
      reader.complain(values, "an empty list would match nothing");
    }
  };
  reader.table(node, condition_keys(owner), "", [&](const Node& entry) {
    const ConditionKey* key = find_condition_key(entry.key);
    if (key->kind == Kind::variable || key->kind == Kind::cache) {
      reader.entries(entry, [&](const Node& setting) { add(key, setting, setting.key); });
    } else {
      add(key, entry, "");
    }
  });
  std::ranges::sort(clause, {}, [](const Condition& c) { return std::tie(c.key, c.variable); });
  return clause;
}

bool fits(const Condition& condition, size_t index, const std::string& actual) {
  switch (condition.key->kind) {
  case Kind::version:
    return condition.ranges[index].includes(actual);
  case Kind::path:
    return path_glob_matches(condition.values[index], actual);
  default:
    return glob_matches(condition.values[index], actual);
  }
}

// The subject's first value that fits. A variable or an entry of the cache comes as NAME=VALUE.
std::optional<std::string> fitting_value(const Condition& condition, const Subject& subject) {
  const auto is_wanted = [&](const std::string& actual) {
    for (size_t i = 0; i < condition.values.size(); ++i) {
      if (fits(condition, i, actual)) {
        return true;
      }
    }
    return false;
  };
  if (condition.key->kind == Kind::variable) {
    const std::optional<std::string> value(subject.facts.find_variable(condition.variable));
    return value && is_wanted(*value) ? std::optional(condition.variable + "=" + *value)
                                      : std::nullopt;
  }
  if (condition.key->kind == Kind::cache) {
    const std::string value = cmake_cache_value(subject.evidence.cmake_cache, condition.variable);
    const bool holds =
        !value.empty() &&
        (is_wanted(value) || has(condition.values, is_true_to_cmake(value) ? "true" : "false"));
    return holds ? std::optional(condition.variable + "=" + value) : std::nullopt;
  }
  Words found;
  condition.key->values(subject, found);
  const auto value = std::ranges::find_if(
      found, [&](const std::string& actual) { return !actual.empty() && is_wanted(actual); });
  return value != found.end() ? std::optional(std::move(*value)) : std::nullopt;
}

const std::vector<Pattern>& patterns_of(const Condition& condition) {
  if (condition.parsed_flags.empty()) {
    condition.parsed_flags = std::vector<Pattern>(condition.values.begin(), condition.values.end());
  }
  return condition.parsed_flags;
}

std::string matching_option(const Condition& condition, const Command& command) {
  for (size_t i = command.arguments.size(); i-- > 0;) {
    if (std::ranges::any_of(patterns_of(condition), [&](const Pattern& pattern) {
          return pattern.matches_at(command, i);
        })) {
      return shell_line(spell(command.arguments[i], Dialect::gcc));
    }
  }
  return "";
}

const Condition* first_failing(const Clause& clause, const Subject& subject) {
  const auto found =
      std::ranges::find_if(clause, [&](const Condition& c) { return !c.holds(subject); });
  return found == clause.end() ? nullptr : &*found;
}

const Clause* first_holding(const std::vector<Clause>& clauses, const Subject& subject) {
  const auto found = std::ranges::find_if(
      clauses, [&](const Clause& c) { return first_failing(c, subject) == nullptr; });
  return found == clauses.end() ? nullptr : &*found;
}

} // namespace

std::string_view Condition::name() const {
  return key->name;
}

bool Condition::holds(const Subject& subject) const {
  if (key->kind == Kind::flag) {
    return std::ranges::any_of(patterns_of(*this), [&](const Pattern& pattern) {
      return pattern.found_in(subject.command);
    });
  }
  return fitting_value(*this, subject).has_value();
}

std::string Condition::text() const {
  const std::string quoted =
      key->kind == Kind::truth ? join(values, ", ") : '"' + join(values, R"(", ")") + '"';
  return formatted("{}{}{} = {}", name(), variable.empty() ? "" : ".", variable,
                   values.size() > 1 ? '[' + quoted + ']' : quoted);
}

std::string Condition::actual(const Subject& subject) const {
  if (key->kind == Kind::flag) {
    return "absent";
  }
  if (key->kind == Kind::variable) {
    return std::string(subject.facts.find_variable(variable).value_or("unset"));
  }
  Words found;
  key->values(subject, found);
  std::erase(found, "");
  if (found.empty()) {
    return "unknown";
  }
  return name() == "kokkos_has" ? "not defined in " + subject.kokkos()->header : join(found, ", ");
}

std::vector<Clause> read_clauses(TableReader& reader, const Node& node, KeysOf owner) {
  std::vector<Clause> clauses;
  TableReader::each(
      node, [&](const Node& table) { clauses.push_back(read_clause(reader, table, owner)); });
  std::erase_if(clauses, [](const Clause& clause) { return clause.empty(); });
  return clauses;
}

std::vector<const Condition*> Guard::conditions() const {
  std::vector<const Condition*> all;
  for (const std::vector<Clause>* clauses : {&when, &unless}) {
    for (const Clause& clause : *clauses) {
      std::ranges::transform(clause, std::back_inserter(all),
                             [](const Condition& condition) { return &condition; });
    }
  }
  return all;
}

bool Guard::admits(const Subject& subject) const {
  const auto is_cheap = [](const Condition& c) { return !c.key->is_costly(); };
  const auto holds = [&](const Condition& c) { return c.holds(subject); };
  const auto cheap_part_holds = [&](const Clause& clause) {
    return std::all_of(clause.begin(), std::ranges::partition_point(clause, is_cheap), holds);
  };
  const auto vetoes_cheaply = [&](const Clause& clause) {
    return is_cheap(clause.back()) && cheap_part_holds(clause);
  };
  const auto vetoes_at_a_cost = [&](const Clause& clause) {
    return !is_cheap(clause.back()) && std::ranges::all_of(clause, holds);
  };
  // No file is read for a rule that the command line alone rules out.
  const auto fits = [&](const Clause& clause) {
    return cheap_part_holds(clause) && std::ranges::none_of(unless, vetoes_cheaply) &&
           std::all_of(std::ranges::partition_point(clause, is_cheap), clause.end(), holds);
  };
  return (when.empty() ? fits({}) : std::ranges::any_of(when, fits)) &&
         std::ranges::none_of(unless, vetoes_at_a_cost);
}

std::string Guard::evidence(const Subject& subject) const {
  Words parts;
  const Clause* clause = first_holding(when, subject);
  for (const Condition& condition :
       clause != nullptr ? std::span(*clause) : std::span<const Condition>()) {
    if (condition.key->kind == Kind::flag) {
      parts.push_back(matching_option(condition, subject.command));
    } else if (!listed("step language source kokkos_fits_command kokkos_fits_machine",
                       condition.name())) { // these go without saying
      const std::string value = fitting_value(condition, subject).value_or("");
      parts.push_back(condition.variable.empty() ? formatted("{} {}", condition.name(), value)
                                                 : value);
    }
  }
  return join(parts, ", ");
}

std::string Guard::why_not(const Subject& subject) const {
  Words reasons;
  if (first_holding(when, subject) == nullptr) {
    for (const Clause& clause : when) {
      const Condition& failing = *first_failing(clause, subject);
      reasons.push_back(
          formatted("`when` needs {}, but it is {}", failing.text(), failing.actual(subject)));
    }
  }
  if (const Clause* veto = reasons.empty() ? first_holding(unless, subject) : nullptr) {
    Words texts(veto->size());
    std::ranges::transform(*veto, texts.begin(), &Condition::text);
    reasons.push_back("`unless` vetoes it: " + join(texts, ", "));
  }
  return join(reasons, "; or ");
}

} // namespace flagman
