#include "state/journal_index.hpp"

#include "support/paths.hpp"

#include <algorithm>
#include <cstring>

namespace flagman {
namespace {

// Zero for what is not a JSON object with that key.
int format_of(std::string_view text) {
  int format = 0;
  JsonReader json(text);
  json.object([&](std::string_view key) {
    if (key == "format") {
      format = static_cast<int>(std::clamp(json.number(), 0.0, 1e6));
    } else {
      json.skip();
    }
  });
  return json.ok() ? format : 0;
}

// Where the next record starts, after the first byte; otherwise the end.
size_t length_of_first_record(std::string_view line) {
  const void* next =
      memmem(line.data() + 1, line.size() - 1, k_record_start.data(), k_record_start.size());
  if (next == nullptr) {
    return line.size();
  }
  return static_cast<size_t>(static_cast<const char*>(next) - line.data());
}

} // namespace

Status JournalIndex::add_file(const std::string& path) {
  const MappedFile& file = m_files.emplace_back(TRY(MappedFile::open(path)));
  m_moves = Moves(std::string(parent_path(path)));
  for (std::string_view rest = without_bom(file.bytes()); !rest.empty();) {
    TRY_STATUS(add_line(trim(take_line(rest)), path));
  }
  return success();
}

// Whatever precedes the last start of a record was torn, unless only its newline is missing.
Status JournalIndex::add_line(std::string_view line, const std::string& path) {
  while (!line.empty()) {
    const std::string_view piece = line.substr(0, length_of_first_record(line));
    line.remove_prefix(piece.size());
    if (add_record(piece)) {
      continue;
    }
    ++m_damaged;
    if (const int format = format_of(piece); format > k_record_format) {
      return fail("{} holds records of format {}, which need a later flagman", path, format);
    }
  }
  return success();
}

// The full reading is saved for when it matters: a torn record must not displace a whole one.
bool JournalIndex::add_record(std::string_view text) {
  if (!text.ends_with('}') || !parse_record(text, m_record, Extent::key_only)) {
    return false;
  }
  const Entry entry = {text, m_record.start};
  m_all.push_back(entry);
  m_moves.follow(m_record);
  const auto [slot, is_new] = m_newest.try_emplace(m_record.key(), entry);
  if (is_new) {
    return true;
  }
  const bool is_superseded =
      entry.start < slot->second.start && parse_record(slot->second.line, m_other);
  if (is_superseded) {
    return true;
  }
  if (!parse_record(text, m_record)) {
    return false;
  }
  slot->second = {text, entry.start, slot->second.line};
  return true;
}

std::vector<JournalIndex::Entry> JournalIndex::newest() const {
  std::vector<Entry> entries;
  append(entries, llvm::make_second_range(m_newest));
  std::ranges::sort(entries, {},
                    [](const Entry& entry) { return std::pair(entry.start, entry.line); });
  return entries;
}

} // namespace flagman
