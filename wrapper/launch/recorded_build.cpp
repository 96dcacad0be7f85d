#include "launch/recorded_build.hpp"

#include "launch/build_tree.hpp"
#include "record/fortran_steps.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {

bool holds_records(const std::string& directory) {
  return std::ranges::any_of(list_directory(directory),
                             [](const std::string& name) { return name.ends_with(".jsonl"); });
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
  for (const std::string& journal :
       build.empty() ? Words{found, path} : Words{inside, path, found}) {
    if (holds_records(journal)) {
      return journal;
    }
  }
  return fail("{} holds no records; build with `cmake -C {}/share/flagman/flagman.cmake` or under "
              "`flagman record -- make`, from a clean tree",
              path, install_prefix());
}

Result<JournalSummary> read_recorded_build(const std::string& journal, const RecordSink& sink) {
  FortranStepJoiner joiner(sink);
  const JournalSummary summary =
      TRY(read_journal(journal, [&](Record& record) { return joiner.take(record); }));
  TRY_STATUS(joiner.finish());
  if (summary.records == 0 && summary.damaged > 0) {
    return fail("{} holds no whole record", journal);
  }
  return summary;
}

} // namespace flagman
