// Finds and reads the records of a build that a user names.
#pragma once

#include "state/journal.hpp"

namespace flagman {

bool holds_records(const std::string& directory);

// The journal that `build` means: a build directory, a directory within one, a journal, or one of
// its files. Empty stands for the working directory. The failure says how to start recording.
Result<std::string> find_journal(const std::string& build);

// The newest record of each output, with the two steps of Ninja's Fortran joined. Sources and
// targets that have since left a CMake project are left out.
Result<JournalSummary> read_recorded_build(const std::string& journal, const RecordSink& sink);

} // namespace flagman
