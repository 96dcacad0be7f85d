#include "state/departures.hpp"

#include "planning/cmake/cmake.hpp"
#include "state/journal.hpp"
#include "state/small_cache.hpp"

namespace flagman {
namespace {

bool is_cmakes_object(std::string_view path) {
  return !cmake_target_in(path).empty();
}

} // namespace

// Only what CMake itself asked for can be missed in its files.
bool has_left_project(const Record& record, CMakeProjects& projects) {
  const bool is_cmakes = is_cmakes_object(record.output) ||
                         (record.is_link() && std::ranges::any_of(record.asked, is_cmakes_object));
  if (!is_cmakes) {
    return false;
  }
  const CMakeProject* project = projects.around(record.directory);
  return project != nullptr && project->has_dropped(record.output);
}

std::optional<Words> departed_outputs(const Sweep& sweep) {
  SmallCache runs(kept_path(Kept::swept_runs, sweep.journal), k_swept_runs_bytes);
  const std::string question = "departures " + sweep.run.id;
  if (sweep.cmake_root.empty() || sweep.run.root.empty() || runs.find(question)) {
    return std::nullopt;
  }
  runs.store(question, "");
  const JournalIndex index = optional_of(index_journal(sweep.journal)).value_or(JournalIndex());
  Moves moves(sweep.journal);
  CMakeProjects projects;
  Words keys;
  Record record;
  for (const JournalIndex::Entry& entry : index.newest()) {
    parse_record(entry.line, record, Extent::key_only);
    if (record.is_link()) {
      parse_record(entry.line, record);
    }
    moves.follow(record);
    if (has_left_project(record, projects)) {
      keys.push_back(record.key());
    }
  }
  std::ranges::sort(keys);
  return keys;
}

} // namespace flagman
