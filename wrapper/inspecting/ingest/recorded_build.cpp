#include "inspecting/ingest/recorded_build.hpp"

#include "inspecting/ingest/bundle.hpp"
#include "inspecting/ingest/fortran_steps.hpp"
#include "planning/cmake/cmake.hpp"
#include "planning/cmake/cmake_project.hpp"
#include "state/build_tree.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

bool is_cmakes_object(std::string_view path) {
  return !cmake_target_in(path).empty();
}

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

} // namespace

bool holds_records(const std::string& directory) {
  return !journal_files(directory).empty();
}

Result<std::string> find_journal(const std::string& build) {
  const std::string path = absolute_path(TRY(working_directory()), build);
  if (!file_status(path)) {
    return fail_errno("read", build);
  }
  if (!is_directory(path)) {
    return path;
  }
  const std::string inside = join_path(path, k_journal_name);
  const std::string found = find_build_tree(path).journal;
  const Words candidates = build.empty() ? Words{found, path} : Words{inside, path, found};
  for (const std::string& journal : candidates) {
    if (holds_records(journal)) {
      return journal;
    }
  }
  return fail("{} holds no records; build with `cmake -C {}/share/flagman/flagman.cmake` or under "
              "`flagman record -- make`, from a clean tree",
              path, install_prefix());
}

Result<JournalSummary> read_recorded_build(const std::string& journal, const RecordSink& sink) {
  if (is_bundle(journal)) {
    return read_bundled_records(journal, sink);
  }
  FortranStepJoiner joiner(sink);
  CMakeProjects projects;
  const JournalSummary summary = TRY(read_journal(journal, [&](Record& record) -> Status {
    if (has_left_project(record, projects)) {
      return success();
    }
    return joiner.take(record);
  }));
  TRY_STATUS(joiner.finish());
  if (summary.records == 0 && summary.damaged > 0) {
    return fail("{} holds no whole record", journal);
  }
  return summary;
}

} // namespace flagman
