#include "inspecting/bisect/ladder.hpp"

#include "planning/command/quoting.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Adds the remedies that suit the command as one cure, unless there are none.
void add_cure(std::vector<Cure>& cures, const Node& remedies, TableReader& reader,
              const MatchContext& context) {
  Cure cure;
  TableReader::each(remedies, [&](const Node& node) {
    Remedy remedy;
    Guard guard;
    reader.table(node, {{"add", &remedy.add},
                        {"remove", &remedy.remove},
                        {"without", &remedy.without},
                        {"when", clauses_into(guard.when, reader, KeysOf::rule)},
                        {"unless", clauses_into(guard.unless, reader, KeysOf::rule)}});
    if (guard.admits(context)) {
      cure.push_back(std::move(remedy));
    }
  });
  if (!cure.empty()) {
    cures.push_back(std::move(cure));
  }
}

// A remedy for each option, with any words that are its value.
Result<Cure> cure_of_line(const std::string& line, Dialect dialect) {
  Words words = split_shell_words(line);
  if (words.empty() || !words.front().starts_with('-')) {
    return fail(R"(--try takes compiler options, such as "-O1 -fwrapv", not "{}")", line);
  }
  words.insert(words.begin(), "compiler");
  const Command command = Command::parse(words, drives_nvcc(dialect) ? Dialect::wrapper : dialect);
  if (command.incomplete) {
    return fail("--try {}: {} lacks its value", line, words.back());
  }
  Cure cure;
  for (size_t i = 1; i < words.size(); ++i) {
    const auto starts_here = [&](const Argument& argument) {
      return argument.origin.first + 1 == i && argument.meaning() != Meaning::input;
    };
    if (cure.empty() || std::ranges::any_of(command.arguments, starts_here)) {
      cure.emplace_back();
    }
    cure.back().add.push_back(words[i]);
  }
  return cure;
}

} // namespace

std::string cure_text(const Cure& cure) {
  Words parts;
  for (const Remedy& remedy : cure) {
    append(parts, remedy.add);
  }
  for (const Remedy& remedy : cure) {
    for (const std::string& option : remedy.remove) {
      parts.push_back("no " + option);
    }
  }
  return join(parts, " ");
}

Result<Ladder> builtin_ladder(Dialect dialect, const MatchContext& context) {
  Ladder ladder;
  for (const BuiltinFile& file : builtin_files()) {
    TableReader reader(file.name);
    const Node* dialects = std::ranges::find(*file.root, "dialects", &Node::key);
    if (!file.name.starts_with("rules/ladders/") || dialects == file.root->end() ||
        !has(reader.strings(*dialects), name_of(dialect))) {
      continue;
    }
    const auto add_safest = [&](const Node& n) { add_cure(ladder.safest, n, reader, context); };
    const auto add_remedies = [&](const Node& n) { add_cure(ladder.rungs, n, reader, context); };
    const auto add_rung = [&](const Node& rung) {
      reader.table(rung, {{"remedies", add_remedies}}, "remedies");
    };
    const Fields fields = {{"dialects", &dialects},
                           {"safest", [&](const Node& n) { TableReader::each(n, add_safest); }},
                           {"rung", [&](const Node& n) { TableReader::each(n, add_rung); }}};
    reader.table(*file.root, fields);
    TRY_STATUS(reader.finish());
  }
  return ladder;
}

Result<Ladder> ladder_of_tries(const Words& tries, Dialect dialect) {
  Ladder ladder;
  Cure together; // for files that each need another
  for (const std::string& line : tries) {
    ladder.rungs.push_back(TRY(cure_of_line(line, dialect)));
    append(together, ladder.rungs.back());
  }
  ladder.safest = ladder.rungs;
  if (tries.size() > 1) {
    ladder.safest.push_back(together);
  }
  return ladder;
}

} // namespace flagman
