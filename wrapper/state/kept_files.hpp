// Every file that flagman keeps, and whose it has to be. docs/records.md has the same table.
//
// A command line may hold secrets, and a record says what to run, so nothing is kept in a directory
// of another user's.
#pragma once

#include "support/error.hpp"

namespace flagman {

enum class Kept : uint8_t {
  // In a build's journal.
  past,
  compiler_links,
  outer_build,
  inner_journals,
  build_type,
  sub_build_stamp,
  watched_rules,
  rule_links,
  swept_runs,
  last_recording, // as old as the end of the last `flagman record`
  replaced_texts,
  trials,
  source_rules,
  spack_attempt, // as old as Spack's last attempt at the package
  // In the user's cache.
  spare_journal, // for the builds that have none
  facts,
  memory_needs,
  implied_headers,
  allocations,
  spare_source_rules,
  spack_records, // a directory with a journal for each package
};

// `journal` is needed for what lies in one. Empty for a user who has no cache.
std::string kept_path(Kept kind, std::string_view journal = "");

// The file in memory through which one user's launches on this host share a budget.
std::string memory_ledger_path();

// Where nvcc and flagman put temporary files.
std::string temporary_directory();
// A path there that no other launch will choose, for a command that runs in `directory`.
std::string new_scratch_path(std::string_view directory);
// `word` with the same path in place of each of those, so that two runs of a command are alike.
std::string without_scratch_names(std::string word);

// Whether `path`, or else the nearest directory above it that exists, is the user's own.
bool is_users_own(const std::string& path);
// Creates it if need be, and fails if it is another user's.
Status make_own_directory(const std::string& path);

} // namespace flagman
