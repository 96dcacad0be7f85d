// The records of one build: a directory of JSON Lines files.
//
// Each host appends to HOST.jsonl, one write for each record and without a lock. An interrupted
// write leaves a piece of a line, which the next record follows directly. Readers find that record
// by its first bytes, so only the torn one is lost.
//
// Trimming renames HOST.jsonl, copies the newest record of each output to HOST.kept-ID.jsonl, and
// only then deletes what it read. A writer that finds its file renamed under it writes again. A
// record can therefore exist twice for a while, but never not at all.
#pragma once

#include "record/record.hpp"

#include <functional>

namespace flagman {

inline constexpr std::string_view k_journal_name = ".flagman";
// HOST.jsonl is trimmed when it passes this size, or FLAGMAN_RECORD_LIMIT mebibytes.
constexpr size_t k_default_record_limit = 64;

Status append_record(const std::string& journal, const Record& record);
// Covers this host's files, and those of hosts that have written nothing for a day.
Status trim_journal(const std::string& journal);

// The record may be changed or moved from, and its memory is reused for the next.
using RecordSink = std::function<Status(Record& record)>;

struct JournalSummary {
  size_t records = 0; // that were passed on
  size_t damaged = 0; // lines that hold no whole record
};

// Passes on the newest record of each output, oldest first. `path` is a journal or one of its
// files.
Result<JournalSummary> read_journal(const std::string& path, const RecordSink& sink);

} // namespace flagman
