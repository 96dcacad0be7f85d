// The records of one build: a directory of JSON Lines files.
//
// Each host appends to HOST.jsonl, one write for each record and without a lock. An interrupted
// write leaves a piece of a line, which the next record follows directly. Readers find that record
// by its first bytes, so only the torn one is lost.
//
// A trim takes each file that it reads by renaming it to HOST.taken-TIME-ID.jsonl, so that no two
// trims read the same one. It copies the newest record of each output to HOST.kept-ID.jsonl and the
// others to the Past, and only then deletes what it took. A writer that finds its file renamed
// under it writes again. A record can therefore exist twice for a while, but never not at all. An
// interrupted trim leaves its taken files, which readers read like any other and which a later trim
// takes over.
#pragma once

#include "state/build_tree.hpp"
#include "state/journal_index.hpp"

#include <functional>

namespace flagman {

// A journal is trimmed when all hosts together have added this many mebibytes since the last trim,
// or FLAGMAN_RECORD_LIMIT.
constexpr size_t k_default_record_limit = 64;
// For the journal in the user's cache, which serves all the builds that have none.
constexpr size_t k_spare_record_limit = 8;

bool is_spare_journal(const std::string& journal);

// The names of the files that hold its records.
Words journal_files(const std::string& journal);
// Whether a trim has written the file of this name.
bool is_kept_file(const std::string& name);
// Where a trim may write a file before it names it. A later trim removes one that is left there.
std::string new_draft_path(const std::string& journal);

Result<JournalIndex> index_journal(const std::string& journal);

// Changes when anything has been recorded.
std::string journal_state(const std::string& journal);

Status append_record(const std::string& journal, const Record& record);
// Covers every file but those that another host, or another trim, has used in the last minutes.
Status trim_journal(const std::string& journal);

// The record may be changed or moved from, and its memory is reused for the next.
using RecordSink = std::function<Status(Record& record)>;

struct JournalSummary {
  size_t records = 0; // that were passed on
  size_t damaged = 0; // lines that hold no whole record
  Words made_twice;   // files for which one run of make wrote the same output with two commands

  // Reads `line` into `record` for `sink`, and counts it as a record or as damaged.
  Status pass_on(std::string_view line, Record& record, const RecordSink& sink);
};

// Passes on the newest record of each output, oldest first. `path` is a journal or one of its
// files.
Result<JournalSummary> read_journal(const std::string& path, const RecordSink& sink);

} // namespace flagman
