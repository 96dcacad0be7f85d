#include "policy/conditions.hpp"

#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {

struct ConditionKey {
  enum class Kind : uint8_t { name, glob, path, version, truth, flag, variable };

  std::string_view name;
  Kind kind;
  // The subject's values, of which one has to fit. Empty ones are unknown and fit nothing.
  void (*values)(const Subject& subject, Words& found);
  std::string_view choices; // for a name: the values that make sense, if they are few
};

namespace {

using Kind = ConditionKey::Kind;

void steps(const Subject& subject, Words& found) {
  for (const char* step : {"compile", "link", "device-link"}) {
    if (subject.has_step(step)) {
      found.emplace_back(step);
    }
  }
}

void architectures(const Subject& subject, Words& found) {
  found = gpu_targets(subject.command);
  if (found.size() != 1) {
    found.emplace_back(found.empty() ? "none" : "several");
  }
}

// The standard that the driver itself is given, as opposed to the host compiler behind nvcc.
void standard(const Subject& subject, Words& found) {
  for (const Argument& argument : subject.command.arguments) {
    if (argument.meaning() == Meaning::standard && !argument.for_host) {
      found = {std::string(argument.value)};
    }
  }
}

// Libraries that no --no-as-needed covers, and which the linker may therefore leave out.
void droppable_libraries(const Subject& subject, Words& found) {
  llvm::SmallVector<bool, 4> kept = {false};
  for (const Argument& argument : subject.command.arguments) {
    if (argument.meaning() == Meaning::linker_option) {
      const llvm::StringRef option = llvm::StringRef(argument.value).ltrim('-');
      if (option == "push-state") {
        kept.push_back(kept.back());
      } else if (option == "pop-state" && kept.size() > 1) {
        kept.pop_back();
      } else if (option == "as-needed" || option == "no-as-needed") {
        kept.back() = option == "no-as-needed";
      }
    } else if (kept.back()) {
      continue;
    } else if (argument.meaning() == Meaning::library) {
      found.emplace_back(argument.value);
    } else if (argument.meaning() == Meaning::input && !argument.value.ends_with(".o")) {
      llvm::StringRef name = file_name(argument.value);
      if (name.consume_front("lib") && name.contains(".so")) {
        found.emplace_back(name.rsplit(".so").first);
      }
    }
  }
}

void cray_mpich_version(const Subject& subject, Words& found) {
  std::string version = version_in_path(subject.command.program, "cray/pe/mpich");
  for (const Argument& argument : subject.command.arguments) {
    version = version.empty() ? version_in_path(argument.value, "cray/pe/mpich") : version;
  }
  found = {version.empty() ? subject.facts.variable("CRAY_MPICH_VERSION") : version};
}

// Options that only the other compiler knows, and that nothing would pass on to it.
void stray_options(const Subject& subject, Words& found) {
  const Command& command = subject.command;
  if (command.dialect == Dialect::wrapper || subject.toolchain.rewrite) {
    return;
  }
  const bool is_nvcc = command.dialect == Dialect::nvcc;
  const auto is_stray = [&](const Argument& argument) {
    if (!is_nvcc) {
      return argument.option->route == Route::nvcc;
    }
    const std::string_view word = argument.word;
    const bool looks_like_gccs = word.starts_with("-f") || word.starts_with("-W") ||
                                 word.starts_with("-m") || word == "-pthread";
    return !argument.for_host && argument.meaning() != Meaning::input &&
           (argument.meaning() == Meaning::linker_option
                ? argument.through_wl
                : argument.option->nvcc.empty() && looks_like_gccs);
  };
  if (std::ranges::any_of(command.arguments, is_stray)) {
    found = {is_nvcc ? "host" : "nvcc"};
  }
}

// Options that are given twice with different values, although the last one cancels the others.
void conflicting_options(const Subject& subject, Words& found) {
  llvm::SmallVector<const Argument*, 8> seen;
  for (const Argument& argument : subject.command.arguments) {
    if (argument.option->repeat != Repeat::replaces || argument.for_host) {
      continue;
    }
    if (std::ranges::any_of(seen, [&](const Argument* earlier) {
          return earlier->option == argument.option && !same_meaning(*earlier, argument);
        })) {
      found.emplace_back(llvm::StringRef(argument.option->name()).rtrim('='));
    }
    seen.push_back(&argument);
  }
}

void kokkos_macros(const Subject& subject, Words& found) {
  if (subject.kokkos() != nullptr) {
    found = subject.kokkos()->macros;
  }
}

void kokkos_shared(const Subject& subject, Words& found) {
  if (subject.kokkos() != nullptr) {
    found = {subject.kokkos()->is_shared() ? "true" : "false"};
  }
}

void kokkos_architecture(const Subject& subject, Words& found) {
  if (subject.kokkos() != nullptr) {
    found = {subject.kokkos()->architecture()};
  }
}

// In the order of their cost.
// clang-format off
constexpr auto k_keys = std::to_array<ConditionKey>({
    {"machine", Kind::name, [](auto& s, auto& found) { found = s.machine.lineage; }},
    {"mpi", Kind::name, [](auto& s, auto& found) { found.push_back(s.machine.profile.mpi); }},
    {"step", Kind::name, steps, "compile link device-link"},
    {"language", Kind::name, [](auto& s, auto& found) { found.emplace_back(name_of(s.language)); }, "c c++ cuda hip fortran"},
    {"driver", Kind::glob, [](auto& s, auto& found) { found.emplace_back(file_name(s.toolchain.compiler)); }},
    {"env", Kind::variable, nullptr},
    {"source", Kind::path, [](auto& s, auto& found) { found.push_back(s.source); }},
    {"output", Kind::path, [](auto& s, auto& found) { found.push_back(s.output); }},
    {"target", Kind::glob, [](auto& s, auto& found) { found.push_back(s.target()); }},
    {"flag", Kind::flag, nullptr},
    {"stray_flag", Kind::name, stray_options, "host nvcc"},
    {"conflicting_flag", Kind::glob, conflicting_options},
    {"arch", Kind::glob, architectures},
    {"standard", Kind::glob, standard},
    {"as_needed", Kind::glob, droppable_libraries},
    {"cray_mpich", Kind::version, cray_mpich_version},
    {"gpu", Kind::name, [](auto& s, auto& found) { found.push_back(s.gpu()); }, "cuda hip sycl none"},
    {"compiler", Kind::name, [](auto& s, auto& found) { found.push_back(s.compiler().family); }, k_families},
    {"version", Kind::version, [](auto& s, auto& found) { found.push_back(s.compiler().version); }},
    {"host_compiler", Kind::name, [](auto& s, auto& found) { found.push_back(s.host_compiler().family); }, k_families},
    {"host_version", Kind::version, [](auto& s, auto& found) { found.push_back(s.host_compiler().version); }},
    {"kokkos", Kind::version, [](auto& s, auto& found) { found.push_back(s.kokkos_version()); }},
    {"kokkos_has", Kind::glob, kokkos_macros},
    {"kokkos_arch", Kind::glob, kokkos_architecture},
    {"kokkos_shared", Kind::truth, kokkos_shared},
    {"cuda", Kind::version, [](auto& s, auto& found) { found.push_back(s.cuda()); }},
    {"rocm", Kind::version, [](auto& s, auto& found) { found.push_back(s.rocm()); }},
});
// clang-format on

// From this key on, a condition may have to read files or ask a compiler.
constexpr const ConditionKey* k_first_costly_key =
    std::ranges::find(k_keys, "gpu", &ConditionKey::name);

void read_value(TableReader& reader, const Node& node, Condition& condition) {
  const ConditionKey& key = *condition.key;
  if (key.kind == Kind::truth) {
    condition.values.emplace_back(reader.boolean(node) ? "true" : "false");
    return;
  }
  const bool is_number =
      node.kind == Node::Kind::integer && (key.kind == Kind::version || key.kind == Kind::variable);
  const bool is_blank = node.kind == Node::Kind::string && key.kind == Kind::variable;
  std::string value = is_number || is_blank ? std::string(node.text) : reader.string(node);
  if (key.kind == Kind::name) {
    value = key.choices.empty() ? lower(value) : reader.choice(node, key.choices);
  } else if (key.kind == Kind::flag) {
    condition.patterns.emplace_back(value);
  } else if (key.kind == Kind::version) {
    if (Result<VersionRange> range = VersionRange::parse(value)) {
      condition.ranges.push_back(std::move(*range));
    } else {
      reader.complain(node, take_failure(range.takeError()).message);
    }
  }
  condition.values.push_back(std::move(value));
}

Clause read_clause(TableReader& reader, const Node& node) {
  Clause clause;
  const auto add = [&](const ConditionKey* key, const Node& values, std::string_view variable) {
    Condition& condition =
        clause.emplace_back(Condition{.key = key, .variable = std::string(variable)});
    TableReader::each(values, [&](const Node& value) { read_value(reader, value, condition); });
    if (condition.values.empty()) {
      reader.complain(values, "an empty list would match nothing");
    }
  };
  reader.table(node, condition_keys(), "", [&](const Node& entry) {
    const ConditionKey* key = std::ranges::find(k_keys, entry.key, &ConditionKey::name);
    if (key->kind == Kind::variable) {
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
    return std::ranges::any_of(
        patterns, [&](const Pattern& pattern) { return pattern.found_in(subject.command); });
  }
  if (key->kind == Kind::variable) {
    const std::optional<std::string_view> value = subject.facts.find_variable(variable);
    return value && std::ranges::any_of(values, [&](const std::string& wanted) {
             return glob_matches(wanted, *value);
           });
  }
  Words found;
  key->values(subject, found);
  for (const std::string& actual : found) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (!actual.empty() && fits(*this, i, actual)) {
        return true;
      }
    }
  }
  return false;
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

std::vector<Clause> read_clauses(TableReader& reader, const Node& node) {
  std::vector<Clause> clauses;
  TableReader::each(node,
                    [&](const Node& table) { clauses.push_back(read_clause(reader, table)); });
  std::erase_if(clauses, [](const Clause& clause) { return clause.empty(); });
  return clauses;
}

const std::string& condition_keys() {
  static const std::string keys = [] {
    Words names(k_keys.size());
    std::ranges::transform(k_keys, names.begin(), &ConditionKey::name);
    return join(names, " ");
  }();
  return keys;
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
  const auto is_cheap = [](const Condition& c) { return c.key < k_first_costly_key; };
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
