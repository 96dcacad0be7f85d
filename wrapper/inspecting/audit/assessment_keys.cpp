#include "inspecting/audit/assessment_keys.hpp"

#include "inspecting/ingest/command_reader.hpp"
#include "planning/plan/unity.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

uint64_t with_number(uint64_t seed, uint64_t number) {
  return hash_of("", seed ^ number);
}

// The planner looks inside these, for the files whose rules apply.
bool stands_for_other_files(const std::string& source) {
  return is_unity_source(source) || is_ninja_fortran_intermediate(source) ||
         source.ends_with(".cudafe1.cpp");
}

bool names_own_file(const Argument& argument, std::string_view source) {
  const Meaning meaning = argument.meaning();
  return meaning == Meaning::output || meaning == Meaning::dependency_file ||
         meaning == Meaning::dependency_target ||
         (meaning == Meaning::input && argument.value == source);
}

} // namespace

Record ReducedCommand::in_place_of(Record record) const {
  record.asked = asked.words();
  for (size_t i = 0; i < runs.size(); ++i) {
    record.runs[i].arguments = runs[i].words();
  }
  return record;
}

AssessmentKeys::AssessmentKeys(const Policy& policy, std::span<const Hazard> hazards,
                               PastFacts& facts)
    : m_facts(facts), m_read(policy, hazards),
      m_paths(m_no_command, m_no_summary, nullptr, "/", policy.machine, facts) {
  const auto add_guard = [&](const Guard& guard) {
    for (const Condition* condition : guard.conditions()) {
      if (condition->key->reads.subject == Reads::Subject::paths) {
        m_path_conditions.push_back(condition);
      }
    }
  };
  for (const Rule& rule : policy.rules) {
    add_guard(rule.guard);
  }
  for (const Hazard& hazard : hazards) {
    for (const Symptom& symptom : hazard.symptoms) {
      add_guard(symptom.guard);
    }
  }
}

// All that is not in the command's words, and what the conditions make of its paths.
uint64_t AssessmentKeys::circumstances_of(const FoundCommand& found) {
  const Record& record = found.record;
  uint64_t key = hash_of(record.directory);
  const auto add = [&](std::string_view text) { key = hash_of(text, key); };
  for (const auto& [name, value] : record.environment) {
    add(name);
    add(value);
  }
  std::ranges::for_each(record.rule_files, add, &LoadedFile::digest);
  std::ranges::for_each(record.packs, add);
  for (const AppliedRule& rule : record.rules) {
    add(rule.id);
    for (const Edit& edit : rule.edits) {
      std::ranges::for_each(edit.removed, add);
      std::ranges::for_each(edit.added, add);
    }
  }
  const ToolchainSummary& tools = record.toolchain;
  for (const std::string* fact :
       {&record.machine, &record.release, &tools.compiler.version, &tools.host.version, &tools.cuda,
        &tools.rocm, &tools.kokkos, &tools.mpi}) {
    add(*fact);
  }
  add(name_of(tools.compiler.family));
  add(name_of(tools.compiler.dialect));
  add(tools.compiler.name);
  add(tools.host.name);
  std::ranges::for_each(found.prefix.behind_kokkos, add);
  if (found.prefix.kokkos) {
    add(found.prefix.kokkos->kokkos_compiler);
    add(found.prefix.kokkos->cxx_compiler);
  }
  add(found.prefix.has_flagman ? "through flagman" : "");
  add(found.is_unrecorded ? "unrecorded" : "");

  m_paths.directory = record.directory;
  if (!m_path_conditions.empty()) {
    m_paths.source = absolute_path(record.directory, record.sources.front());
    m_paths.output = absolute_path(record.directory, record.output);
  }
  for (const Condition* condition : m_path_conditions) {
    // A finding's evidence quotes the value that fitted, unless that is a path.
    const std::optional<std::string> value = condition->fitting_value(m_paths);
    add(value ? "holds" : "fails");
    if (value && condition->key->kind != ConditionKey::Kind::path) {
      add(*value);
    }
  }
  return key;
}

std::optional<uint64_t> AssessmentKeys::by_words(const FoundCommand& found) {
  const Record& record = found.record;
  if (record.sources.size() != 1) {
    return std::nullopt;
  }
  const std::string& source = record.sources.front();
  if (stands_for_other_files(source) || m_read.includes_names_of_files(source)) {
    return std::nullopt;
  }
  uint64_t key = with_number(circumstances_of(found), family_of(record.asked, source));
  for (const Run& run : record.runs) {
    key = with_number(key, family_of(run.arguments, source));
  }
  return key;
}

void AssessmentKeys::reduce(Command& command, std::string_view source, uint64_t& key) {
  key = hash_of(extension(source), hash_of(command.program, key));
  std::vector<Argument> kept;
  bool follows_unread = false;
  for (size_t i = 0; i < command.arguments.size(); ++i) {
    const Argument& argument = command.arguments[i];
    const bool is_read = m_read.includes(command, i, m_paths);
    if (names_own_file(argument, source)) {
      key = with_number(key, static_cast<uint64_t>(argument.meaning()));
    } else if (is_read) {
      key = hash_of(argument.word, hash_of_argument(argument, key));
      key = hash_of(argument.next_word.value_or(""), hash_of(argument.carrier, key));
    } else if (argument.meaning() == Meaning::unknown) {
      // How it starts still tells whether nvcc would refuse it.
      key = hash_of(argument.word.substr(0, 2), hash_of(argument.for_host ? "host" : "", key));
    } else if (follows_unread) {
      continue;
    } else {
      key = hash_of("unread", key); // one stays, or its neighbours would seem to be adjacent
    }
    kept.push_back(argument);
    follows_unread = !is_read && argument.meaning() != Meaning::unknown;
  }
  command.arguments = std::move(kept);
}

ReducedCommand AssessmentKeys::by_meaning(const FoundCommand& found) {
  const Record& record = found.record;
  m_facts.assume_circumstances_of(found);
  ReducedCommand reduced = {circumstances_of(found), m_facts.parse(record.asked)};
  reduce(reduced.asked, record.sources.front(), reduced.key);
  for (const Run& run : record.runs) {
    reduced.runs.push_back(m_facts.parse(run.arguments));
    reduce(reduced.runs.back(), record.sources.front(), reduced.key);
  }
  return reduced;
}

} // namespace flagman
