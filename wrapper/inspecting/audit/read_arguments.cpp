#include "inspecting/audit/read_arguments.hpp"

#include "inspecting/audit/agreements.hpp"
#include "planning/command/dialects.hpp"
#include "planning/command/settings.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_max_answers = size_t{1} << 17;

// Each ${NAME} may stand for anything.
std::string as_glob(std::string text) {
  for (size_t start = text.find("${"); start != std::string::npos; start = text.find("${")) {
    const size_t end = std::min(text.find('}', start), text.size());
    text.replace(start, end + 1 - start, "*");
  }
  return text;
}

// "-fsanitize" for -fno-sanitize=all. Options of one name may undo each other.
std::string name_of_option(std::string_view word) {
  const std::string_view name = word.substr(0, word.find('='));
  return setting_of({.value = name, .word = name}).key;
}

} // namespace

ReadArguments::ReadArguments(const Policy& policy, std::span<const Hazard> hazards) {
  // Planning itself asks these, whatever the rules.
  for (const std::string_view name : {"gpu", "kokkos", "cuda", "config"}) {
    add_key(*find_condition_key(name));
  }
  for (const Rule& rule : policy.rules) {
    add_guard(rule.guard);
    add_edits(rule.options);
  }
  for (const Hazard& hazard : hazards) {
    for (const Symptom& symptom : hazard.symptoms) {
      add_guard(symptom.guard);
      if (!symptom.agreement) {
        continue;
      }
      for (const std::string& pattern : patterns_read_by(*symptom.agreement)) {
        add_pattern(pattern);
      }
    }
  }
}

void ReadArguments::add_key(const ConditionKey& key) {
  if (key.reads.argument != nullptr) {
    m_tests.insert(key.reads.argument);
  }
}

void ReadArguments::add_guard(const Guard& guard) {
  for (const Condition* condition : guard.conditions()) {
    const ConditionKey& key = *condition->key;
    add_key(key);
    if (!key.reads.fitting_arguments) {
      continue;
    }
    for (const std::string& value : condition->values) {
      if (key.kind == ConditionKey::Kind::flag) {
        add_pattern(value);
      } else {
        add_fitting(key, value);
      }
    }
  }
}

// An edit reads what it removes, and what it adds, which may be there already.
void ReadArguments::add_edits(const OptionActions& actions) {
  Words patterns = actions.remove;
  append(patterns, actions.keep_last);
  append(patterns, actions.add);
  append(m_added, split(join(actions.add, " "), " "));
  for (const auto& [pattern, words] : actions.replace) {
    patterns.push_back(pattern);
    append(patterns, words);
    append(m_added, split(join(words, " "), " "));
  }
  for (const Words* macros : {&actions.define, &actions.undefine}) {
    for (const std::string& macro : *macros) {
      patterns.push_back("-D" + macro);
    }
  }
  for (const std::string& pattern : patterns) {
    if (pattern == k_matched_option) {
      continue;
    }
    // A variable may hold any option.
    add_pattern(pattern.starts_with("${") ? "-*" : as_glob(pattern));
  }
}

void ReadArguments::add_pattern(const std::string& pattern) {
  const ConditionKey& flag = *find_condition_key("flag");
  if (!pattern.starts_with('-')) {
    m_input_globs.push_back(pattern);
  }
  for (const std::string_view option : {"-o ", "-MF", "-MT", "-MQ"}) {
    m_reads_output_options = m_reads_output_options || pattern.starts_with(option);
  }
  // Any definition of a macro bears on the others, and so does its removal.
  for (const std::string& word : split(replace_all(pattern, "-D ", "-D"), " ,")) {
    if (word.starts_with("-D") || word.starts_with("-U")) {
      const std::string name(macro_name(std::string_view(word).substr(2)));
      add_fitting(flag, "-D" + name);
      add_fitting(flag, "-U" + name);
    } else if (word.starts_with("-I")) {
      add_fitting(flag, word);
    } else {
      m_option_names.insert(name_of_option(word));
    }
  }
  add_fitting(flag, pattern);
}

void ReadArguments::add_fitting(const ConditionKey& key, const std::string& value) {
  Condition& condition = m_fitting[&key];
  condition.key = &key;
  if (!value.empty() && !has(condition.values, value)) {
    condition.values.push_back(value);
  }
}

bool ReadArguments::includes_names_of_files(std::string_view source) const {
  const auto fits = [&](const std::string& glob) { return glob_matches(glob, source); };
  return m_reads_output_options || std::ranges::any_of(m_input_globs, fits);
}

// Whether the option implies or undoes others, is implied, or is undone by one that an edit adds.
bool ReadArguments::has_relatives(std::string_view word, Dialect dialect) const {
  const std::string name = name_of_option(word);
  const std::string_view stem = llvm::StringRef(name).substr(2); // also that of its negation
  const auto is_related = [&](const Umbrella& umbrella) {
    const auto is_umbrella = [&](std::string_view option) {
      return any_glob_matches(umbrella.options, option);
    };
    return is_umbrella(word) || contains(umbrella.implies, stem) ||
           (any_glob_matches(umbrella.overrides, word) &&
            std::ranges::any_of(m_added, is_umbrella));
  };
  bool found = false;
  for_each_table(dialect, [&](const tables::Table& table) {
    found = found || std::ranges::any_of(table.umbrellas, is_related);
  });
  return found;
}

bool ReadArguments::find_reader(const Command& command, size_t index,
                                const MatchContext& context) const {
  const Argument& argument = command.arguments[index];
  if (argument.meaning() == Meaning::unknown &&
      (m_option_names.contains(name_of_option(argument.word)) ||
       has_relatives(argument.word, command.dialect))) {
    return true;
  }
  const auto fits = [&](const auto& entry) { return entry.second.is_fitted_by(command, index); };
  const auto passes = [&](Reads::ArgumentTest test) { return test(argument, context); };
  return std::ranges::any_of(m_fitting, fits) || std::ranges::any_of(m_tests, passes);
}

bool ReadArguments::includes(const Command& command, size_t index, const MatchContext& context) {
  const Argument& argument = command.arguments[index];
  if (!needs_declaring(argument)) {
    return true;
  }
  if (m_answers.size() > k_max_answers) {
    m_answers.clear();
  }
  uint64_t hash = hash_of_argument(argument, static_cast<uint64_t>(command.dialect));
  // A relative include directory is another one in each working directory.
  if (argument.meaning() == Meaning::include_directory && !argument.value.starts_with('/')) {
    hash = hash_of(context.directory, hash);
  }
  const auto [answer, is_new] = m_answers.try_emplace(hash);
  if (is_new) {
    answer->second = find_reader(command, index, context);
  }
  return answer->second;
}

uint64_t hash_of_argument(const Argument& argument, uint64_t seed) {
  const uint64_t option = std::hash<const Option*>()(argument.option);
  return hash_of(argument.value, hash_of(argument.for_host ? "host" : "", seed) ^ option);
}

} // namespace flagman
