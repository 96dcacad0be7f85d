#include "record/journal.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

namespace flagman {
namespace {

constexpr double k_day = 24 * 60 * 60;
// How long the record of an output that no longer exists survives trimming.
constexpr double k_orphan_lifetime = 30 * k_day;
// How often a reader or a writer starts over because a trim moved a file under it.
constexpr int k_attempts = 20;

// Stored records, in the files that hold them.
class Index {
public:
  struct Entry {
    std::string_view line;
    double start = 0;
  };

  Status add_file(const std::string& path) {
    const std::string_view text =
        without_bom(m_files.emplace_back(TRY(MappedFile::open(path))).bytes());
    for (std::string_view rest = text; !rest.empty();) {
      TRY_STATUS(add_line(trim(take_line(rest)), path));
    }
    return success();
  }

  // The newest of each output, oldest first.
  std::vector<Entry> newest() const {
    std::vector<Entry> entries;
    entries.reserve(m_newest.size());
    for (const auto& [key, entry] : m_newest) {
      entries.push_back(entry);
    }
    std::ranges::sort(entries, {},
                      [](const Entry& entry) { return std::pair(entry.start, entry.line); });
    return entries;
  }

  size_t damaged = 0;

private:
  Status add_line(std::string_view line, const std::string& path) {
    // Whatever precedes the last start of a record was torn, unless only its newline is missing.
    while (!line.empty()) {
      const void* found =
          memmem(line.data() + 1, line.size() - 1, k_record_start.data(), k_record_start.size());
      const size_t length =
          found == nullptr ? line.size()
                           : static_cast<size_t>(static_cast<const char*>(found) - line.data());
      TRY_STATUS(add_piece(line.substr(0, length), path));
      line.remove_prefix(length);
    }
    return success();
  }

  Status add_piece(std::string_view piece, const std::string& path) {
    // The full reading is saved for when it matters: a torn record must not displace a whole one.
    bool usable = piece.ends_with('}') && parse_record(piece, m_record, Extent::key_only);
    if (usable) {
      const auto [slot, is_new] =
          m_newest.try_emplace(m_record.key(), Entry{piece, m_record.start});
      if (!is_new &&
          (m_record.start >= slot->second.start || !parse_record(slot->second.line, m_other))) {
        usable = parse_record(piece, m_record);
        slot->second = usable ? Entry{piece, m_record.start} : slot->second;
      }
    }
    if (usable) {
      return success();
    }
    ++damaged;
    int format = 0;
    JsonReader json(piece);
    json.object([&](std::string_view key) {
      key == "format" ? void(format = static_cast<int>(std::clamp(json.number(), 0.0, 1e6)))
                      : json.skip();
    });
    return json.ok() && format > k_record_format
               ? fail("{} holds records of format {}, which need a later flagman", path, format)
               : success();
  }

  std::vector<MappedFile> m_files;
  std::unordered_map<std::string, Entry> m_newest;
  Record m_record;
  Record m_other;
};

Words journal_files(const std::string& journal) {
  Words names = list_directory(journal);
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".jsonl"); });
  return names;
}

// Starts over if the files change meanwhile, since records may then have moved to one not yet seen.
Result<Index> index_journal(const std::string& journal) {
  for (int attempt = 1;; ++attempt) {
    const Words names = journal_files(journal);
    Index index;
    Status status = [&]() -> Status {
      for (const std::string& name : names) {
        TRY_STATUS(index.add_file(join_path(journal, name)));
      }
      return success();
    }();
    if (attempt == k_attempts || journal_files(journal) == names) {
      TRY_STATUS(std::move(status));
      return index;
    }
    llvm::consumeError(std::move(status));
  }
}

std::string host_file_stem() {
  return replace_all(host_name(), "/", "_");
}

size_t record_limit() {
  size_t mebibytes = k_default_record_limit;
  llvm::to_integer(variable("FLAGMAN_RECORD_LIMIT"), mebibytes, 10);
  return std::max<size_t>(mebibytes, 1) * k_mebibyte;
}

bool is_worth_keeping(std::string_view line) {
  Record record;
  return parse_record(line, record) && (now() - record.start < k_orphan_lifetime ||
                                        (!record.output.empty() && file_status(record.key())));
}

} // namespace

Status append_record(const std::string& journal, const Record& record) {
  const std::string path = join_path(journal, host_file_stem() + ".jsonl");
  const std::string line = record_line(record);
  for (int attempt = 0; attempt < k_attempts; ++attempt) {
    std::optional<File> file = optional_of(File::open(path, File::Mode::append));
    if (!file) {
      TRY_STATUS(create_directories(journal));
      file = TRY(File::open(path, File::Mode::append));
    }
    TRY_STATUS(file->write(line));
    const FileStatus written = TRY(file->status());
    if (written.same_file(file_status(path).value_or(FileStatus{}))) {
      return written.size > record_limit() ? trim_journal(journal) : success();
    }
  }
  return fail("cannot write {}: it keeps being renamed", path);
}

Status trim_journal(const std::string& journal) {
  const std::string own = host_file_stem();
  const auto kept_name = [&] {
    return join_path(journal, formatted("{}.kept-{}.jsonl", own, unique_name()));
  };
  Index index;
  Words sources;
  for (const std::string& name : journal_files(journal)) {
    const std::string path = join_path(journal, name);
    // Another NFS client would not notice the rename in time, so its file has to be long idle.
    const bool is_own = name == own + ".jsonl" || name.starts_with(own + ".kept-");
    if (!is_own && now() - file_status(path).value_or(FileStatus{}).modified < k_day) {
      continue;
    }
    // The rename also settles which of two trims at once takes the file.
    if (const std::string claimed = kept_name(); rename_file(path, claimed)) {
      if (Status status = index.add_file(claimed); status && file_status(claimed)) {
        return status;
      } else { // NOLINT(*-else-after-return): a later trim has claimed it in turn
        llvm::consumeError(std::move(status));
      }
      sources.push_back(claimed);
    }
  }
  const std::string kept = kept_name();
  const auto write_kept = [&]() -> Status {
    const File file = TRY(File::open(kept + ".draft", File::Mode::replace));
    for (const Index::Entry& entry : index.newest()) {
      if (is_worth_keeping(entry.line)) {
        TRY_STATUS(file.write(std::string(entry.line) + '\n'));
      }
    }
    TRY_STATUS(file.sync());
    return move_file(file.path(), kept);
  };
  if (Status status = sources.empty() ? success() : write_kept()) {
    remove_file(kept + ".draft");
    return status;
  }
  std::ranges::for_each(sources, remove_file);
  return success();
}

Result<JournalSummary> read_journal(const std::string& path, const RecordSink& sink) {
  Index index;
  if (is_directory(path)) {
    index = TRY(index_journal(path));
  } else {
    TRY_STATUS(index.add_file(path));
  }
  JournalSummary summary = {.damaged = index.damaged};
  Record record;
  for (const Index::Entry& entry : index.newest()) {
    const bool whole = parse_record(entry.line, record);
    ++(whole ? summary.records : summary.damaged);
    TRY_STATUS(whole ? sink(record) : success());
  }
  return summary;
}

} // namespace flagman
