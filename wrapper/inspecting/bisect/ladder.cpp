#include "inspecting/bisect/ladder.hpp"

#include "planning/command/quoting.hpp"

#include <algorithm>

namespace flagman {
namespace {

class LadderReader {
public:
  LadderReader(const BuiltinFile& file, const MatchContext& context)
      : m_file(file), m_reader(file.name), m_context(context) {}

  bool is_for(Dialect dialect) {
    const Node* dialects = std::ranges::find(*m_file.root, "dialects", &Node::key);
    return dialects != m_file.root->end() && has(m_reader.strings(*dialects), name_of(dialect));
  }

  // Adds to what earlier files gave.
  Status read_into(Ladder& ladder) {
    m_reader.table(*m_file.root, "dialects safest rung", "dialects", [&](const Node& entry) {
      if (entry.key == "safest") {
        TableReader::each(entry, [&](const Node& remedy) { add_cure(ladder.safest, remedy); });
      } else if (entry.key == "rung") {
        TableReader::each(entry, [&](const Node& rung) {
          m_reader.table(rung, "remedies", "remedies",
                         [&](const Node& remedies) { add_cure(ladder.rungs, remedies); });
        });
      }
    });
    return m_reader.finish();
  }

private:
  void add_cure(std::vector<Cure>& cures, const Node& remedies) {
    Cure cure;
    TableReader::each(remedies, [&](const Node& node) { add_remedy(cure, node); });
    if (!cure.empty()) {
      cures.push_back(std::move(cure));
    }
  }

  void add_remedy(Cure& cure, const Node& node) {
    Remedy remedy;
    Guard guard;
    m_reader.table(node, "add remove without when unless", "", [&](const Node& entry) {
      if (entry.key == "add") {
        remedy.add = m_reader.strings(entry);
      } else if (entry.key == "remove") {
        remedy.remove = m_reader.strings(entry);
      } else if (entry.key == "without") {
        remedy.without = m_reader.string(entry);
      } else if (entry.key == "when") {
        guard.when = read_clauses(m_reader, entry, KeysOf::rule);
      } else {
        guard.unless = read_clauses(m_reader, entry, KeysOf::rule);
      }
    });
    if (guard.admits(m_context)) {
      cure.push_back(std::move(remedy));
    }
  }

  const BuiltinFile& m_file;
  TableReader m_reader;
  const MatchContext& m_context;
};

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
    LadderReader reader(file, context);
    if (file.name.starts_with("rules/ladders/") && reader.is_for(dialect)) {
      TRY_STATUS(reader.read_into(ladder));
    }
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
