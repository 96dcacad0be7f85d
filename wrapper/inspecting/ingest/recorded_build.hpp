// Finds and reads the records of a build that a user names.
//
// A bundle is a recorded build in one file, for a help desk. It is a .tar.gz of these:
//
//   flagman-bundle/CONTENTS.txt    what it holds, and what was left out
//   flagman-bundle/audit.json      the audit, as it came out on the build's machine
//   flagman-bundle/records.jsonl   the newest record of each output
//   flagman-bundle/machine.txt, rules/ and failures/   for people to read
//
// The audit is stored because it rests on files that stay behind: headers, libraries and objects.
#pragma once

#include "state/journal.hpp"

namespace flagman {

inline constexpr std::string_view k_bundle_folder = "flagman-bundle/";
inline constexpr std::string_view k_bundled_records = "records.jsonl";
inline constexpr std::string_view k_bundled_audit = "audit.json";

// `unpacked` is the start of a file, without its compression.
bool starts_as_bundle(std::string_view unpacked);
Result<std::string> read_from_bundle(const std::string& path, std::string_view name);

bool holds_records(const std::string& directory);

// The journal that `build` means: a build directory, a directory within one, a journal, or one of
// its files. Empty stands for the working directory. The failure says how to start recording.
Result<std::string> find_journal(const std::string& build);

// The newest record of each output, with the two steps of Ninja's Fortran joined. Sources and
// targets that have since left a CMake project are left out.
Result<JournalSummary> read_recorded_build(const std::string& journal, const RecordSink& sink);

} // namespace flagman
