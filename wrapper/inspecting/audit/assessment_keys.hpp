// Keys that are equal only for commands that must get the same assessment.
//
// A large build has few kinds of command, so the audit judges one of each kind. An argument that
// nothing reads makes no difference to the kind, and nor does the name of the source, unless a
// condition on paths tells it from others.
#pragma once

#include "inspecting/audit/read_arguments.hpp"
#include "inspecting/ingest/past_facts.hpp"

namespace flagman {

// A command without the arguments that nothing reads.
struct ReducedCommand {
  uint64_t key = 0;
  Command asked;
  std::vector<Command> runs;

  // `record` with these commands in place of its own, which is far quicker to judge.
  Record in_place_of(Record record) const;
};

class AssessmentKeys {
public:
  AssessmentKeys(const Policy& policy, std::span<const Hazard> hazards, PastFacts& facts);

  // The quick key, which takes the words as they stand. Nothing for a command whose assessment
  // holds for no other.
  std::optional<uint64_t> by_words(const FoundCommand& found);
  // The key that more commands share, at the cost of parsing. `found` must have a quick key.
  ReducedCommand by_meaning(const FoundCommand& found);

private:
  uint64_t circumstances_of(const FoundCommand& found);
  // Takes the unread arguments out, and adds the rest to `key`.
  void reduce(Command& command, std::string_view source, uint64_t& key);

  PastFacts& m_facts;
  ReadArguments m_read;
  std::vector<const Condition*> m_path_conditions;
  Command m_no_command;
  CommandSummary m_no_summary;
  MatchContext m_paths; // holds only the directory, the source and the output
};

} // namespace flagman
