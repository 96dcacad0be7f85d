#include "state/moves.hpp"

#include "planning/cmake/cmake.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace flagman {

bool Moves::has_moved(const Record& record) {
  const std::string& earlier = record.freshness.journal;
  if (earlier == m_journal || file_name(earlier) != k_journal_name ||
      file_name(m_journal) != k_journal_name) {
    return false;
  }
  const auto [known, is_new] = m_is_elsewhere.try_emplace(earlier);
  if (is_new) { // a symbolic link gives one place two names
    known->second = real_path(earlier) != real_path(m_journal);
  }
  return known->second;
}

void Moves::follow(Record& record) {
  if (!has_moved(record)) {
    return;
  }
  const std::string from(parent_path(record.freshness.journal));
  const auto move = [&](std::string& text) {
    text = with_directory_replaced(text, from, parent_path(m_journal));
  };
  const auto move_all = [&](Words& words) { std::ranges::for_each(words, move); };
  move(record.directory);
  move(record.output);
  move_all(record.sources);
  move_all(record.wrapper);
  move_all(record.asked);
  for (Run& run : record.runs) {
    move_all(run.arguments);
    move(run.source);
  }
  for (auto [source, members] : std::exchange(record.members, {})) {
    move_all(members);
    record.members[with_directory_replaced(source, from, parent_path(m_journal))] = members;
  }
  for (auto& [name, value] : record.environment) {
    move(value);
  }
  if (record.departed) {
    move_all(*record.departed);
  }
  record.freshness.journal = m_journal;
}

} // namespace flagman
