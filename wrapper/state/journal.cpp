#include "state/journal.hpp"

#include "state/past.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <unordered_set>

namespace flagman {
namespace {

// How long the record of an output that no longer exists survives trimming.
constexpr double k_orphan_seconds = 30 * 24 * 60 * 60;
// After this long a file counts as left by its host or its trim. An NFS client may go on using a
// name for a minute after another has renamed it, and clocks differ a little.
constexpr double k_idle_seconds = 10 * 60;
// A writer looks at the whole journal this often while its own file grows to the limit.
constexpr size_t k_looks_per_limit = 16;
// The past may take up the limit divided by this.
constexpr size_t k_limits_per_past = 4;
// How often a reader or a writer starts over because a trim moved a file under it.
constexpr int k_attempts = 20;

constexpr std::string_view k_kept_mark = ".kept-";
constexpr std::string_view k_taken_mark = ".taken-";
constexpr std::string_view k_draft_suffix = ".draft";

Status add_files(JournalIndex& index, const std::string& journal, const Words& names) {
  for (const std::string& name : names) {
    TRY_STATUS(index.add_file(join_path(journal, name)));
  }
  return success();
}

std::string host_file_stem() {
  return replace_all(host_name(), "/", "_");
}

size_t record_limit(const std::string& journal) {
  size_t mebibytes = is_spare_journal(journal) ? k_spare_record_limit : k_default_record_limit;
  llvm::to_integer(variable("FLAGMAN_RECORD_LIMIT"), mebibytes, 10);
  return std::max<size_t>(mebibytes, 1) * k_mebibyte;
}

bool is_idle(const std::string& path) {
  return now() - file_status(path).value_or(FileStatus{}).modified > k_idle_seconds;
}

// Nobody writes to a kept file, so any host may take one at any time.
bool may_take(const std::string& journal, const std::string& name) {
  if (is_kept_file(name) || name == host_file_stem() + ".jsonl") {
    return true;
  }
  // A rename leaves the file's own time as it was, so the name has the time of the taking.
  uint64_t taken_at = 0;
  const llvm::StringRef time = llvm::StringRef(name).rsplit(k_taken_mark).second.split('-').first;
  if (llvm::to_integer(time, taken_at, 10)) {
    return now() - static_cast<double>(taken_at) > k_idle_seconds;
  }
  return is_idle(join_path(journal, name));
}

// The largest kept file does not count, or a build that needs more than the limit for one record of
// each output would be trimmed again and again.
bool needs_trim(const std::string& journal, size_t limit) {
  size_t total = size_of_past(journal);
  size_t takeable = 0;
  size_t largest_kept = 0;
  for (const std::string& name : journal_files(journal)) {
    const size_t size = file_status(join_path(journal, name)).value_or(FileStatus{}).size;
    if (is_kept_file(name)) {
      largest_kept = std::max(largest_kept, size);
    }
    if (may_take(journal, name)) {
      takeable += size;
      total += size;
    } else if (!contains(name, k_taken_mark)) {
      total += size;
    }
  }
  return total - largest_kept > limit && takeable - largest_kept >= limit / k_looks_per_limit;
}

bool is_worth_keeping(std::string_view line, bool is_spare) {
  Record record;
  if (!parse_record(line, record)) {
    return false;
  }
  // Nobody reads the spare journal but for the files that are still there.
  if (is_spare) {
    return is_directory(record.directory);
  }
  const bool is_recent = now() - record.start < k_orphan_seconds;
  return is_recent || (!record.output.empty() && file_status(record.key()));
}

std::string new_kept_path(const std::string& journal) {
  return join_path(journal,
                   formatted("{}{}{}.jsonl", host_file_stem(), k_kept_mark, unique_name()));
}

// Returns the new names of those that no other trim took first.
Words take_files(const std::string& journal, const Words& names) {
  Words taken;
  for (const std::string& name : names) {
    std::string new_name = formatted("{}{}{}-{}.jsonl", host_file_stem(), k_taken_mark,
                                     static_cast<uint64_t>(now()), unique_name());
    if (rename_file(join_path(journal, name), join_path(journal, new_name))) {
      taken.push_back(std::move(new_name));
    }
  }
  return taken;
}

// The others go to the past.
Status write_newest(const std::string& journal, const Words& names, const std::string& path) {
  JournalIndex index;
  TRY_STATUS(add_files(index, journal, names));
  const File file = TRY(File::open(path, File::Mode::replace));
  const bool is_spare = is_spare_journal(journal);
  std::unordered_set<std::string_view> kept;
  for (const JournalIndex::Entry& entry : index.newest()) {
    if (is_worth_keeping(entry.line, is_spare)) {
      TRY_STATUS(file.write(std::string(entry.line) + '\n'));
      kept.insert(entry.line);
    }
  }
  TRY_STATUS(file.sync());
  if (is_spare) {
    return success();
  }
  std::vector<JournalIndex::Entry> leaving = index.all();
  std::erase_if(leaving, [&](const auto& entry) { return kept.contains(entry.line); });
  return TRY(Past::read(journal)).store(leaving, record_limit(journal) / k_limits_per_past);
}

// Has the files count as kept again, as they are.
void give_back(const std::string& journal, const Words& taken) {
  for (const std::string& name : taken) {
    rename_file(join_path(journal, name), new_kept_path(journal));
  }
}

// Makes one kept file of those that were taken.
Status merge_files(const std::string& journal, const Words& taken) {
  if (taken.empty()) {
    return success();
  }
  const std::string draft = new_draft_path(journal);
  if (Status status = write_newest(journal, taken, draft)) {
    remove_file(draft);
    give_back(journal, taken);
    return status;
  }
  TRY_STATUS(move_file(draft, new_kept_path(journal)));
  for (const std::string& name : taken) {
    remove_file(join_path(journal, name));
  }
  return success();
}

// Trims that ran at the same time have each left a kept file, and the last to end sees them all.
Status merge_kept_files(const std::string& journal) {
  for (int attempt = 0; attempt < k_attempts; ++attempt) {
    Words kept = journal_files(journal);
    std::erase_if(kept, std::not_fn(is_kept_file));
    if (kept.size() < 2) {
      break;
    }
    const Words taken = take_files(journal, kept);
    if (taken.size() == 1) {
      give_back(journal, taken);
    } else {
      TRY_STATUS(merge_files(journal, taken));
    }
  }
  return success();
}

void remove_abandoned_drafts(const std::string& journal) {
  for (const std::string& name : list_directory(journal)) {
    const std::string path = join_path(journal, name);
    if (is_kept_file(name) && name.ends_with(k_draft_suffix) && is_idle(path)) {
      remove_file(path);
    }
  }
}

// `size` is that of the host's file, to which `added` bytes have just been written.
Status trim_if_due(const std::string& journal, size_t size, size_t added) {
  const size_t limit = record_limit(journal);
  const size_t step = limit / k_looks_per_limit;
  const bool is_first_record = size == added;
  const bool passes_a_step = size / step != (size - added) / step;
  if ((is_first_record || passes_a_step) && needs_trim(journal, limit)) {
    return trim_journal(journal);
  }
  return success();
}

// A makefile may move an object away, and compile its source again with other macros.
bool is_second_in_its_run(const Record& record, std::string_view replaced) {
  Record first;
  return record.step == Step::compile && !record.freshness.root.empty() &&
         contains(replaced, record.freshness.run) && parse_record(replaced, first) &&
         !first.failed() && first.asked != record.asked;
}

} // namespace

// Starts over if the files change meanwhile, since records may then have moved to one not yet seen.
Result<JournalIndex> index_journal(const std::string& journal) {
  for (int attempt = 1;; ++attempt) {
    const Words names = journal_files(journal);
    JournalIndex index;
    Status status = add_files(index, journal, names);
    if (attempt == k_attempts || journal_files(journal) == names) {
      TRY_STATUS(std::move(status));
      return index;
    }
    llvm::consumeError(std::move(status));
  }
}

bool is_kept_file(const std::string& name) {
  return contains(name, k_kept_mark);
}

std::string new_draft_path(const std::string& journal) {
  return new_kept_path(journal).append(k_draft_suffix);
}

bool is_spare_journal(const std::string& journal) {
  return journal == kept_path(Kept::spare_journal);
}

Words journal_files(const std::string& journal) {
  Words names = list_directory(journal);
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".jsonl"); });
  return names;
}

std::string journal_state(const std::string& journal) {
  std::string state;
  for (const std::string& name : journal_files(journal)) {
    state += name + file_status(join_path(journal, name)).value_or(FileStatus{}).stamp();
  }
  return state;
}

Status append_record(const std::string& journal, const Record& record) {
  const std::string path = join_path(journal, host_file_stem() + ".jsonl");
  const std::string line = record_line(record);
  for (int attempt = 0; attempt < k_attempts; ++attempt) {
    std::optional<File> file = optional_of(File::open(path, File::Mode::append));
    if (!file) {
      // A build's directory may be a team's. The journal that the user makes in it is the user's
      // own.
      TRY_STATUS(is_spare_journal(journal) ? make_own_directory(journal)
                                           : create_directories(journal));
      file = TRY(File::open(path, File::Mode::append));
    }
    TRY_STATUS(file->write(line));
    const FileStatus written = TRY(file->status());
    if (written.same_file(file_status(path).value_or(FileStatus{}))) {
      return trim_if_due(journal, written.size, std::min<size_t>(line.size(), written.size));
    }
  }
  return fail("cannot write {}: it keeps being renamed", path);
}

Status trim_journal(const std::string& journal) {
  if (!is_spare_journal(journal)) {
    TRY_STATUS(begin_past(journal));
  }
  Words names = journal_files(journal);
  std::erase_if(names, [&](const std::string& name) { return !may_take(journal, name); });
  TRY_STATUS(merge_files(journal, take_files(journal, names)));
  remove_abandoned_drafts(journal);
  return merge_kept_files(journal);
}

Status JournalSummary::pass_on(std::string_view line, Record& record, const RecordSink& sink) {
  if (!parse_record(line, record)) {
    ++damaged;
    return success();
  }
  ++records;
  return sink(record);
}

Result<JournalSummary> read_journal(const std::string& path, const RecordSink& sink) {
  JournalIndex index;
  if (is_directory(path)) {
    index = TRY(index_journal(path));
  } else {
    TRY_STATUS(index.add_file(path));
  }
  JournalSummary summary = {.damaged = index.damaged()};
  Record record;
  for (const JournalIndex::Entry& entry : index.newest()) {
    TRY_STATUS(summary.pass_on(entry.line, record, [&](Record& newest) {
      if (is_second_in_its_run(newest, entry.replaced)) {
        summary.made_twice.push_back(newest.main_file());
      }
      return sink(newest);
    }));
  }
  return summary;
}

} // namespace flagman
