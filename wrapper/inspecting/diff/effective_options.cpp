#include "inspecting/diff/effective_options.hpp"

#include "planning/cmake/cmake_configuration.hpp"
#include "planning/command/quoting.hpp"
#include "planning/command/settings.hpp"
#include "planning/plan/plan.hpp"
#include "planning/toolchain/compile_variables.hpp"
#include "state/kept_files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace flagman {
namespace {

using Content = CompileVariable::Content;

// These name the command's own files, or are told by the language and the compilers.
bool has_effect(const Argument& argument, const CommandSummary& summary) {
  constexpr std::array without = {Meaning::output, Meaning::language, Meaning::host_compiler,
                                  Meaning::for_host};
  const bool is_source = argument.meaning() == Meaning::input &&
                         std::ranges::count(summary.sources, argument.value, &Source::path) > 0;
  // Only some generators define it, and configurations are paired before they are compared.
  const bool names_configuration =
      argument.is_macro() && macro_name(argument.value) == k_configuration_macro;
  return !has(without, argument.meaning()) && !is_source && !names_configuration &&
         !argument.is("-c") && !argument.concerns_dependencies() &&
         linker_dependency_file(argument).empty() &&
         !argument.option->name().starts_with("-forward-unknown");
}

// The option as it is shown: in one spelling where it has several, and with an absolute path.
std::string text_of(const Argument& argument, std::string_view directory) {
  const Meaning meaning = argument.meaning();
  if (meaning == Meaning::input) {
    return absolute_path(directory, argument.value);
  }
  if (meaning == Meaning::linker_option) {
    return formatted("-Wl,{}", argument.value);
  }
  Argument plain = {.option = argument.option, .value = argument.value};
  std::string path;
  if (meaning == Meaning::include_directory || meaning == Meaning::library_directory) {
    path = absolute_path(directory, argument.value);
    plain.value = path;
  } else if (meaning != Meaning::define &&
             (meaning == Meaning::unknown || !argument.option->sets.empty() ||
              argument.option->repeat == Repeat::keywords)) {
    plain.word = argument.word;
    plain.next_word = argument.next_word;
    const bool shares_its_word = argument.origin.sharers > 1 && meaning != Meaning::unknown;
    if (shares_its_word) {
      plain.word = {};
      plain.next_word.reset();
    }
  }
  return join(spell(plain, Dialect::gcc), " ");
}

void add_option(EffectiveOptions& effect, const Argument& argument, std::string_view directory,
                const Roots& roots) {
  const auto hidden = [&](const std::string& text) {
    return roots.hide_in(without_scratch_names(text));
  };
  const std::string text = hidden(text_of(argument, directory));
  Argument joined = argument;
  if (argument.meaning() != Meaning::unknown) {
    joined.next_word.reset(); // -M 878 is -M878
  }
  const Setting setting = setting_of(joined);
  if (setting.key.empty()) {
    effect.options[text] = {text, text, &argument};
  } else {
    effect.options[hidden(setting.key)] = {hidden(setting.value), text, &argument};
  }
  if (const std::string order(order_of(argument)); !order.empty()) {
    effect.orders[order].push_back(text);
  }
}

// A rewritten link has the CUDA runtime spelled out, which nvcc would have added unseen.
Words words_that_count(const Record& record, CompileRequest request, bool as_asked,
                       PastFacts& facts) {
  const bool is_edited = std::ranges::any_of(
      record.rules, [](const AppliedRule& rule) { return !rule.edits.empty(); });
  if (!as_asked && !record.runs.empty() && !record.sources.empty()) {
    return record.as_run(record.sources.front());
  }
  if (record.sources.empty()) {
    return !as_asked && is_edited ? record.as_run() : record.asked;
  }
  // Kokkos's scripts do what flagman does without rules.
  const std::string& wrapper =
      request.kokkos ? request.kokkos->kokkos_compiler : request.words.front();
  request.own_wrapper = file_name(wrapper) == "nvcc_wrapper";
  const std::optional<Plan> plan = optional_of(make_plan(request, {}, facts, "/tmp/flagman-XXXX"));
  return plan ? plan->jobs.front().words : record.asked;
}

// As OMPI_CC=flagman-cc does, which only says where flagman stands.
bool names_flagman(std::string_view value) {
  return file_name(value).starts_with("flagman-") && find_driver(value) != nullptr;
}

// Notes the variables that `program` reads. Those that hold options are put into `words`, if given.
void add_variables(EffectiveOptions& effect, const std::string& program, const Record& record,
                   const Comparison& comparison, Facts& facts, Words* words = nullptr) {
  for (const CompileVariable* variable : variables_read_by(program, record.step, facts)) {
    const auto set = record.environment.find(variable->name);
    if (set == record.environment.end() || !comparison.variables.contains(variable->name) ||
        variable->name == k_modules_variable || names_flagman(set->second)) {
      continue;
    }
    const std::string value = comparison.roots.hide_in(set->second);
    const bool is_first = variable->content == Content::options_before;
    const bool holds_options = is_first || variable->content == Content::options_after;
    if (holds_options && words != nullptr) {
      effect.option_variables[set->first] = value;
      const Words options = split_shell_words(set->second);
      words->insert(is_first ? words->begin() + 1 : words->end(), options.begin(), options.end());
    } else if (!effect.option_variables.contains(set->first)) {
      effect.variables[set->first] = value;
    }
  }
}

CompilerInUse compiler_in_use(const std::string& program, const Roots& roots, Facts& facts) {
  const bool is_flagmans_link = contains(program, "/.flagman/bin/");
  CompilerInUse in_use = {roots.hide_in(is_flagmans_link ? file_name(program) : program)};
  if (const Compiler compiler = facts.compiler(program); !compiler.version.empty()) {
    in_use.family = name_of(compiler.family);
    in_use.version = compiler.version;
  }
  return in_use;
}

// The language that the build gave the file. Kokkos's C++ is still C++ when it reaches nvcc.
std::string language_as_asked(const Record& record, PastFacts& facts) {
  const Dialect dialect = facts.asked().dialect;
  const Command asked =
      Command::parse(record.asked, dialect == Dialect::wrapper ? Dialect::gcc : dialect);
  const std::vector<Source> sources = summarize(asked).sources;
  return sources.empty() ? "" : std::string(name_of(sources.front().language));
}

void add_rules(EffectiveOptions& effect, const Record& record, const Roots& roots) {
  for (const AppliedRule& rule : record.rules) {
    Words added;
    for (const Edit& edit : rule.edits) {
      if (edit.action == Action::language) {
        effect.language = join(edit.added, "");
      } else if (edit.action == Action::env) {
        for (const std::string& setting : edit.added) {
          const auto [name, value] = llvm::StringRef(setting).split('=');
          effect.variables[name.str()] = roots.hide_in(value);
        }
      }
      if (edit.action != Action::warn) {
        append(added, masked(edit.added));
      }
    }
    if (!rule.edits.empty()) {
      effect.rules.push_back(rule.id);
      effect.rule_additions[rule.id] = roots.hide_in(join(added, " "));
    }
  }
}

bool is_mpi_wrapper(std::string_view program) {
  const Driver* driver = find_driver(program);
  return driver != nullptr && driver->is_mpi_wrapper();
}

// Where a flagman stands behind an MPI wrapper, the record has all that the wrapper ran. `own` is
// what the build gave the wrapper.
void mark_wrappers_options(EffectiveOptions& effect, const Record& record, Words own,
                           const Roots& roots, PastFacts& facts) {
  for (const AppliedRule& rule : record.rules) {
    for (const Edit& edit : rule.edits) {
      append(own, edits_options(edit.action) ? edit.added : Words{});
    }
  }
  EffectiveOptions of_build;
  for (const Argument& argument : facts.parse(own).arguments) {
    add_option(of_build, argument, record.directory, roots);
  }
  for (auto& [key, option] : effect.options) {
    option.is_wrappers = !of_build.options.contains(key);
  }
  effect.wrapper = compiler_in_use(own.front(), roots, facts);
  if (effect.wrapper->version.empty() && effect.host.program.empty()) {
    effect.wrapper->family = effect.compiler.family;
    effect.wrapper->version = effect.compiler.version;
  }
}

// `other` does not show what its wrapper ran.
void stop_at_wrapper(EffectiveOptions& effect, const EffectiveOptions& other) {
  if (effect.wrapper && is_mpi_wrapper(other.compiler.program)) {
    std::erase_if(effect.options, [](const auto& option) { return option.second.is_wrappers; });
    effect.compiler = *effect.wrapper;
    effect.host = other.host;
  }
}

// One source may give fewer parts than another: 12.2 may be 12.2.0, but is not 12.20.
bool may_be_same_version(const std::string& a, const std::string& b) {
  return (a + ".").starts_with(b + ".") || (b + ".").starts_with(a + ".");
}

void compare_compilers(const std::string& topic, const CompilerInUse& a, const CompilerInUse& b,
                       std::vector<Change>& changes) {
  if (!a.version.empty() && !b.version.empty() &&
      is_mpi_wrapper(a.program) == is_mpi_wrapper(b.program)) {
    if (a.family != b.family || !may_be_same_version(a.version, b.version)) {
      changes.push_back({topic, a.family + " " + a.version, b.family + " " + b.version});
    }
    return;
  }
  const bool has_both_paths = contains(a.program, "/") && contains(b.program, "/");
  const bool differs =
      has_both_paths ? a.program != b.program : file_name(a.program) != file_name(b.program);
  if (differs && !a.program.empty() && !b.program.empty()) {
    changes.push_back({topic, a.program, b.program});
  }
}

// For the names that both sides have a value for.
void compare_shared(std::string_view topic, const Variables& a, const Variables& b,
                    std::vector<Change>& changes) {
  for (const auto& [name, before] : a) {
    const std::string after(value_in(b, name).value_or(""));
    if (!before.empty() && !after.empty() && before != after) {
      changes.push_back({formatted("{} {}", topic, name), before, after});
    }
  }
}

void compare_options(const EffectiveOptions& a, const EffectiveOptions& b,
                     std::vector<Change>& changes) {
  for (const auto& [key, option] : a.options) {
    const auto other = b.options.find(key);
    if (other == b.options.end()) {
      changes.push_back({"", option.text, ""});
    } else if (other->second.value != option.value) {
      changes.push_back({"", option.text, other->second.text});
    }
  }
  for (const auto& [key, option] : b.options) {
    if (!a.options.contains(key)) {
      changes.push_back({"", "", option.text});
    }
  }
}

void compare_variables(const Variables& a, const Variables& b, std::vector<Change>& changes) {
  const auto value_in = [](const Variables& side, const std::string& name) {
    const auto found = side.find(name);
    return found == side.end() || found->second.empty() ? "unset" : found->second;
  };
  Variables of_either = a;
  of_either.insert(b.begin(), b.end());
  for (const auto& [name, value] : of_either) {
    if (value_in(a, name) != value_in(b, name)) {
      changes.push_back({name, value_in(a, name), value_in(b, name)});
    }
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

void compare_orders(const EffectiveOptions& a, const EffectiveOptions& b,
                    std::vector<Change>& changes) {
  for (const auto& [kind, items] : a.orders) {
    const auto others = b.orders.find(kind);
    if (others == b.orders.end()) {
      continue;
    }
    const Words before = shared_part(items, others->second);
    const Words after = shared_part(others->second, items);
    if (const auto [first, second] = std::ranges::mismatch(before, after); first != before.end()) {
      changes.push_back({"order of " + kind, *first + " first", *second + " first"});
    }
  }
}

// Two options that undo each other in part, such as -ffast-math and -fno-finite-math-only, and that
// have changed places.
void compare_precedence(const EffectiveOptions& a, const EffectiveOptions& b,
                        std::vector<Change>& changes) {
  using Option = EffectiveOptions::Option;
  std::vector<std::pair<const Option*, const Option*>> shared;
  for (const auto& [key, option] : a.options) {
    const Argument& argument = *option.argument;
    const auto other = b.options.find(key);
    if (other != b.options.end() && other->second.value == option.value && !argument.is_macro() &&
        argument.meaning() != Meaning::input && order_of(argument).empty()) {
      shared.emplace_back(&option, &other->second);
    }
  }
  for (const auto& [first, first_in_b] : shared) {
    for (const auto& [second, second_in_b] : shared) {
      if (first->argument < second->argument && first_in_b->argument > second_in_b->argument &&
          (overrides(*second->argument, *first->argument, a.command->dialect) ||
           overrides(*first->argument, *second->argument, a.command->dialect))) {
        changes.push_back({"order", formatted("{} {}", first->text, second->text),
                           formatted("{} {}", second->text, first->text)});
      }
    }
  }
}

std::string list_or_none(const Words& ids) {
  return ids.empty() ? "none" : join(ids, " ");
}

} // namespace

EffectiveOptions effective_options(const FoundCommand& found, const Comparison& comparison,
                                   PastFacts& facts) {
  const Record& record = found.record;
  const Roots& roots = comparison.roots;
  EffectiveOptions effect;
  Words words = words_that_count(record, facts.turn_to(found), comparison.as_asked, facts);
  const std::string program = words.front();
  add_variables(effect, program, record, comparison, facts, &words);
  add_variables(effect, record.asked.front(), record, comparison, facts);

  effect.command = std::make_shared<const Command>(facts.parse(words));
  const Command& command = *effect.command;
  const CommandSummary summary = summarize(command);
  for (const Argument& argument : command.arguments) {
    if (has_effect(argument, summary)) {
      add_option(effect, argument, record.directory, roots);
    }
  }
  const Toolchain toolchain = toolchain_as_asked(command, facts);
  effect.compiler = compiler_in_use(toolchain.compiler, roots, facts);
  if (!toolchain.host.empty()) {
    effect.host = compiler_in_use(toolchain.host.front(), roots, facts);
    add_variables(effect, toolchain.host.front(), record, comparison, facts);
  }
  effect.language = language_as_asked(record, facts);
  if (!comparison.as_asked) {
    add_rules(effect, record, roots);
  }
  const Words& of_build = record.wrapper.empty() ? record.asked : record.wrapper;
  if (is_mpi_wrapper(of_build.front()) && !is_mpi_wrapper(program) &&
      (!record.runs.empty() || !record.wrapper.empty())) {
    mark_wrappers_options(effect, record, of_build, roots, facts);
  }
  effect.mpi = record.toolchain.mpi;
  // A digest covers the variables too, and another release may compute it otherwise.
  effect.installations = record.freshness.compilers;
  effect.scope =
      record.freshness.journal + record.release + (record.wrapper.empty() ? "" : " behind");
  for (const auto& [name, value] : record.environment) {
    effect.scope += name.starts_with("FLAGMAN_") || name == k_modules_variable ? "" : name + value;
  }
  return effect;
}

std::vector<Change> compare(EffectiveOptions a, EffectiveOptions b) {
  if (a.wrapper.has_value() != b.wrapper.has_value()) {
    stop_at_wrapper(a, b);
    stop_at_wrapper(b, a);
  }
  std::vector<Change> changes;
  if (a.language != b.language) {
    changes.push_back({"language", a.language, b.language});
  }
  compare_compilers("compiler", a.compiler, b.compiler, changes);
  compare_compilers("host compiler", a.host, b.host, changes);
  if (!a.mpi.empty() && !b.mpi.empty() && a.mpi != b.mpi) {
    changes.push_back({"MPI", a.mpi, b.mpi});
  }
  if (changes.empty() && a.scope == b.scope) {
    compare_shared("installation of", a.installations, b.installations, changes);
  }
  compare_variables(a.variables, b.variables, changes);
  compare_options(a, b, changes);
  compare_orders(a, b, changes);
  compare_precedence(a, b, changes);
  // These are worth naming only as the cause of a difference.
  if (!changes.empty()) {
    compare_variables(a.option_variables, b.option_variables, changes);
    compare_shared("rule", a.rule_additions, b.rule_additions, changes);
  }
  if (!changes.empty() && a.rules != b.rules) {
    changes.push_back({"rules", list_or_none(a.rules), list_or_none(b.rules)});
  }
  return changes;
}

} // namespace flagman
