#include "audit/effect.hpp"

#include "launch/plan.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace flagman {
namespace {

// These name the command's own files, or are told by a property.
bool has_effect(const Argument& argument, const Shape& shape) {
  constexpr std::array without = {
      Meaning::output,          Meaning::language,          Meaning::write_dependencies,
      Meaning::dependency_file, Meaning::dependency_target, Meaning::host_compiler,
      Meaning::for_host};
  const bool is_source = argument.meaning() == Meaning::input &&
                         std::ranges::count(shape.sources, argument.value, &Source::path) > 0;
  return !has(without, argument.meaning()) && !is_source && !argument.is("-c") &&
         !argument.is("-MP") && linker_dependency_file(argument).empty() &&
         !argument.option->name().starts_with("-forward-unknown");
}

// Two options with one key cannot both be in effect.
std::string key_of(const Argument& argument, const std::string& text) {
  if (argument.meaning() == Meaning::define || argument.meaning() == Meaning::undefine) {
    return formatted("-D{}", macro_name(argument.value));
  }
  if (argument.option->repeat == Repeat::replaces) {
    return std::string(argument.option->name());
  }
  const bool is_negative =
      text.size() > 5 && contains("fWm", text.substr(1, 1)) && text.substr(2, 3) == "no-";
  return is_negative ? text.substr(0, 2) + text.substr(5) : text;
}

std::string text_of(Argument argument, std::string_view directory) {
  constexpr std::array paths = {Meaning::input, Meaning::include_directory,
                                Meaning::library_directory};
  std::string value(argument.value);
  if (has(paths, argument.meaning())) {
    value = absolute_path(directory, value);
  } else if (argument.meaning() == Meaning::define &&
             value == formatted("{}=1", macro_name(value))) {
    value = macro_name(value);
  }
  if (argument.meaning() == Meaning::linker_option) {
    return "-Wl," + value;
  }
  if (argument.meaning() == Meaning::input || argument.meaning() == Meaning::unknown) {
    return value;
  }
  // Most rows of the table are one option in several spellings, of which this picks the first.
  const bool has_many_values = contains(argument.option->gcc, "* ") &&
                               argument.meaning() != Meaning::standard &&
                               argument.meaning() != Meaning::optimise;
  return join(
      spell(has_many_values ? argument : Argument{.option = argument.option, .value = value},
            Dialect::gcc),
      " ");
}

// A rewritten link has the CUDA runtime spelled out, which nvcc would have added unseen.
Words words_that_count(const FoundCommand& found, Request request, bool as_asked,
                       AuditFacts& facts) {
  const Record& record = found.record;
  const bool is_edited = std::ranges::any_of(
      record.rules, [](const AppliedRule& rule) { return !rule.edits.empty(); });
  if (!as_asked && !record.runs.empty() && (is_edited || !record.sources.empty())) {
    return record.as_run(record.sources.empty() ? "" : record.sources.front());
  }
  if (record.sources.size() != 1) {
    return record.asked;
  }
  // Kokkos's scripts do what flagman does without rules.
  request.own_wrapper = file_name(request.kokkos ? request.kokkos->kokkos_compiler
                                                 : request.words.front()) == "nvcc_wrapper";
  const std::optional<Plan> plan = optional_of(make_plan(request, {}, facts, "/tmp/flagman-XXXX"));
  return plan ? plan->jobs.front().words : record.asked;
}

void describe_compiler(Effect& effect, const std::string& topic, const std::string& program,
                       Facts& facts) {
  const Compiler compiler = facts.compiler(program);
  effect.properties[topic] =
      compiler.version.empty() ? "" : compiler.family + " " + compiler.version;
  effect.properties[topic + " program"] =
      contains(program, "/.flagman/bin/") ? file_name(program) : program;
}

std::string value_in(const Variables& values, std::string_view key) {
  const auto found = values.find(key);
  return found != values.end() ? found->second : "";
}

void compare_compilers(const Effect& a, const Effect& b, const std::string& topic,
                       std::vector<Change>& changes) {
  Change change = {topic, value_in(a.properties, topic), value_in(b.properties, topic)};
  if (change.before.empty() || change.after.empty() ||
      file_name(value_in(a.properties, topic + " program")).starts_with("mpi") !=
          file_name(value_in(b.properties, topic + " program")).starts_with("mpi")) {
    change = {topic, value_in(a.properties, topic + " program"),
              value_in(b.properties, topic + " program")};
  }
  const bool has_bare_name = !contains(change.before, "/") || !contains(change.after, "/");
  if (!change.before.empty() && !change.after.empty() &&
      (has_bare_name ? file_name(change.before) != file_name(change.after)
                     : change.before != change.after)) {
    changes.push_back(std::move(change));
  }
}

// Only the items that both lists have, since the others are reported as added or removed.
Words shared_part(Words items, const Words& others) {
  const std::set<std::string_view> wanted(others.begin(), others.end());
  std::set<std::string> seen;
  std::erase_if(items, [&](const std::string& item) {
    return !wanted.contains(item) || !seen.insert(item).second;
  });
  return items;
}

} // namespace

Effect effect_of(const FoundCommand& found, bool as_asked, AuditFacts& facts, const Roots& roots) {
  const Record& record = found.record;
  const Words words = words_that_count(found, facts.turn_to(found), as_asked, facts);
  const Command command = Command::parse(words, facts.dialect_of(words.front()));
  const Shape shape = shape_of(command);
  Effect effect;
  for (const Argument& argument : command.arguments) {
    if (has_effect(argument, shape)) {
      const std::string text = roots.hide_in(text_of(argument, record.directory));
      effect.options[key_of(argument, text)] = text;
      if (const std::string order(order_of(argument)); !order.empty()) {
        effect.orders[order].push_back(text);
      }
    }
  }

  const Toolchain toolchain = toolchain_as_asked(command, facts);
  describe_compiler(effect, "compiler", toolchain.compiler, facts);
  if (!toolchain.host.empty()) {
    describe_compiler(effect, "host compiler", toolchain.host.front(), facts);
  }
  // The language that the build gave the file. Kokkos's C++ is still C++ when it reaches nvcc.
  const Dialect dialect = facts.dialect_of(record.asked.front());
  const Command asked =
      Command::parse(record.asked, dialect == Dialect::wrapper ? Dialect::gcc : dialect);
  const std::vector<Source> sources = shape_of(asked).sources;
  effect.properties["language"] = sources.empty() ? "" : name_of(sources.front().language);
  for (const AppliedRule& rule : as_asked ? std::span<const AppliedRule>() : record.rules) {
    for (const Edit& edit : rule.edits) {
      effect.properties["language"] =
          edit.action == "language" ? join(edit.added, "") : effect.properties["language"];
    }
    append(effect.rules, rule.edits.empty() ? Words{} : Words{rule.id});
  }
  for (auto& [topic, value] : effect.properties) {
    value = roots.hide_in(value);
  }
  return effect;
}

std::vector<Change> compare(const Effect& a, const Effect& b) {
  std::vector<Change> changes;
  if (value_in(a.properties, "language") != value_in(b.properties, "language")) {
    changes.push_back(
        {"language", value_in(a.properties, "language"), value_in(b.properties, "language")});
  }
  compare_compilers(a, b, "compiler", changes);
  compare_compilers(a, b, "host compiler", changes);
  for (const auto& [key, text] : a.options) {
    if (text != value_in(b.options, key)) {
      changes.push_back({"", text, value_in(b.options, key)});
    }
  }
  for (const auto& [key, text] : b.options) {
    if (!a.options.contains(key)) {
      changes.push_back({"", "", text});
    }
  }
  for (const auto& [kind, items] : a.orders) {
    const Words others = b.orders.contains(kind) ? b.orders.at(kind) : Words{};
    const Words before = shared_part(items, others);
    const Words after = shared_part(others, items);
    if (const auto [first, second] = std::ranges::mismatch(before, after); first != before.end()) {
      changes.push_back({"order of " + kind, *first + " first", *second + " first"});
    }
  }
  // A rule is worth naming only as the cause of a difference.
  if (!changes.empty() && a.rules != b.rules) {
    changes.push_back({"rules", a.rules.empty() ? "none" : join(a.rules, " "),
                       b.rules.empty() ? "none" : join(b.rules, " ")});
  }
  return changes;
}

} // namespace flagman
