#include "state/past.hpp"

#include "state/footprint.hpp"
#include "state/journal.hpp"
#include "support/json_object.hpp"
#include "support/packing.hpp"
#include "support/paths.hpp"
#include "support/text_stream.hpp"

#include <algorithm>
#include <set>

namespace flagman {
namespace {

constexpr int k_past_format = 1;
constexpr std::string_view k_suffix = ".jsonl.zst";
// A launch has to hold the whole text while it trims, however well that packs.
constexpr size_t k_text_per_packed_byte = 8;
constexpr int k_attempts = 20;

Words files_in(const std::string& directory) {
  Words paths;
  for (const std::string& name : list_directory(directory)) {
    if (name.ends_with(k_suffix)) {
      paths.push_back(join_path(directory, name));
    }
  }
  return paths;
}

Status write_new_file(const std::string& directory, std::string_view bytes) {
  TRY_STATUS(create_directories(directory));
  const std::string draft = new_draft_path(std::string(parent_path(directory)));
  const File file = TRY(File::open(draft, File::Mode::replace));
  TRY_STATUS(file.write(bytes));
  TRY_STATUS(file.sync());
  return move_file(draft, join_path(directory, unique_name().append(k_suffix)));
}

std::string first_line_for(double whole_from, double timed_from) {
  JsonWriter json;
  json.object([&] {
    json.field("past", k_past_format);
    json.field("whole_from", whole_from);
    json.field("timed_from", timed_from);
  });
  return json.take();
}

// Each trim leaves a file in the past, but those of releases before 1.8 left none.
double last_trim_without_past(const std::string& journal) {
  double last = 0;
  for (const std::string& name : journal_files(journal)) {
    JournalIndex index;
    if (is_kept_file(name) && !llvm::errorToBool(index.add_file(join_path(journal, name)))) {
      for (const JournalIndex::Entry& entry : index.all()) {
        last = std::max(last, entry.start);
      }
    }
  }
  return last;
}

std::string line_for_past(Record record) {
  record.freshness = lasting_part(std::move(record.freshness));
  std::string line = record_line(record, Masking::none);
  line.pop_back();
  return line;
}

// Chooses the records that the past has room for.
class Thinning {
public:
  struct Item {
    Past::Entry entry; // one that is not trimmed stays in the journal, and takes no room
    uint64_t recipe = 0;
    bool is_repeat = false;
    double superseded = 0; // when the next record of its output started
  };

  Thinning(std::vector<Item> items, const Past& past)
      : m_items(std::move(items)), m_outputs(past.outputs()), m_whole_from(past.whole_from()),
        m_timed_from(past.timed_from()) {}

  // Repeats matter only for their times, so they give way first, and keep to half of the room.
  std::string text_within(size_t room) {
    if (size() > room) {
      drop_oldest(room / 2, m_timed_from, [](const Item& item) { return item.is_repeat; });
      drop_oldest(room, m_whole_from, [](const Item&) { return true; });
    }
    std::string text = first_line_for(m_whole_from, std::max(m_timed_from, m_whole_from));
    text.reserve(text.size() + size());
    for (const Item& item : m_items) {
      if (item.entry.is_trimmed) {
        text.append(item.entry.line).push_back('\n');
      }
    }
    return text;
  }

  size_t size() const {
    size_t bytes = 0;
    for (const Item& item : m_items) {
      bytes += item.entry.is_trimmed ? item.entry.line.size() + 1 : 0;
    }
    return bytes;
  }

private:
  void relate_items() {
    std::vector<Item*> last(m_outputs);
    for (Item& item : m_items) {
      Item* previous = std::exchange(last[item.entry.output], &item);
      item.is_repeat = previous != nullptr && previous->recipe == item.recipe;
      item.superseded = item.entry.start;
      if (previous != nullptr) {
        previous->superseded = item.entry.start;
      }
    }
  }

  // Of the records beyond the newest `room` bytes, drops those that may go, and moves `since` on.
  void drop_oldest(size_t room, double& since, bool (*may_go)(const Item&)) {
    relate_items();
    std::vector<Item*> trimmed;
    for (Item& item : m_items) {
      if (item.entry.is_trimmed) {
        trimmed.push_back(&item);
      }
    }
    std::ranges::sort(trimmed, std::greater(), &Item::superseded);
    size_t bytes = 0;
    for (Item* item : trimmed) {
      bytes += item->entry.line.size() + 1;
      if (bytes > room && may_go(*item)) {
        since = std::max(since, item->superseded);
        item->entry.line = {};
      }
    }
    std::erase_if(m_items, [](const Item& item) { return item.entry.line.empty(); });
  }

  std::vector<Item> m_items; // the oldest first
  size_t m_outputs;
  double m_whole_from;
  double m_timed_from;
};

} // namespace

uint64_t recipe_of(const Record& record) {
  uint64_t hash = hash_of(record.freshness.plan);
  const auto add = [&](std::string_view text) { hash = hash_of(text, hash); };
  std::ranges::for_each(record.asked, add);
  // The plan's digest stands for these, and leaves out the names of scratch files.
  for (const Run& run :
       record.freshness.plan.empty() ? std::span(record.runs) : std::span<const Run>()) {
    std::ranges::for_each(run.arguments, add);
  }
  for (const Variables* variables : {&record.environment, &record.freshness.compilers}) {
    for (const auto& [name, value] : *variables) {
      add(name);
      add(value);
    }
  }
  for (const auto& [source, members] : record.members) {
    std::ranges::for_each(members, add);
  }
  std::ranges::for_each(record.departed.value_or(Words{}), add);
  const ToolchainSummary& toolchain = record.toolchain;
  for (const std::string& text : {toolchain.compiler.version, toolchain.host.version,
                                  toolchain.kokkos, record.machine, record.commit}) {
    add(text);
  }
  return hash_of(record.failure_text(), hash);
}

// Records move from the journal to the past, so reading them in that order misses none.
Result<Past> Past::read(const std::string& journal) {
  for (int attempt = 1;; ++attempt) {
    Past past;
    past.m_index = TRY(index_journal(journal));
    past.m_moves = Moves(journal);
    past.m_damaged = past.m_index.damaged();
    for (const JournalIndex::Entry& entry : past.m_index.all()) {
      past.add(entry.line, false);
    }
    past.m_directory = kept_path(Kept::past, journal);
    past.m_files = files_in(past.m_directory);
    for (const std::string& path : past.m_files) {
      TRY_STATUS(past.add_file(path));
    }
    if (past.m_files.empty()) {
      past.m_whole_from = past.m_timed_from = last_trim_without_past(journal);
    }
    if (attempt < k_attempts && files_in(past.m_directory) != past.m_files) {
      continue;
    }
    const auto identity = [](const Entry& entry) { return std::pair(entry.start, entry.output); };
    // Of two copies, the journal's stays.
    std::ranges::sort(past.m_entries, {}, [](const Entry& entry) {
      return std::tuple(entry.start, entry.output, entry.is_trimmed);
    });
    const auto copies = std::ranges::unique(past.m_entries, {}, identity);
    past.m_entries.erase(copies.begin(), copies.end());
    return past;
  }
}

Status Past::add_file(const std::string& path) {
  const File file = TRY(File::open_if_present(path));
  const std::string bytes = file ? TRY(file.read()) : "";
  std::string_view rest = m_texts.emplace_back(optional_of(unpack_frame(bytes)).value_or(""));
  int format = 0;
  double whole_from = 0;
  double timed_from = 0;
  JsonReader json(take_line(rest));
  read_object(json, "past", format, "whole_from", whole_from, "timed_from", timed_from);
  if (format > k_past_format) {
    return fail("{} is of format {}, which needs a later flagman", path, format);
  }
  // What a damaged file held was superseded before that was written.
  if (format != k_past_format) {
    ++m_damaged;
    const double written = file_status(path).value_or(FileStatus{}).written_by();
    for (const JournalIndex::Entry& entry : m_index.all()) {
      whole_from = timed_from = std::max(whole_from, entry.start <= written ? entry.start : 0);
    }
  }
  m_whole_from = std::max(m_whole_from, whole_from);
  m_timed_from = std::max(m_timed_from, timed_from);
  while (!rest.empty()) {
    add(take_line(rest), true);
  }
  return success();
}

void Past::add(std::string_view line, bool is_trimmed) {
  if (parse_record(line, m_record, Extent::key_only)) {
    m_moves.follow(m_record);
    const size_t output = m_outputs.try_emplace(m_record.key(), m_outputs.size()).first->second;
    m_entries.push_back({line, m_record.start, output, is_trimmed});
  }
}

Status Past::store(std::span<const JournalIndex::Entry> leaving, size_t room) const {
  std::set<std::pair<double, std::string_view>> is_leaving;
  for (const JournalIndex::Entry& entry : leaving) {
    is_leaving.emplace(entry.start, entry.line);
  }
  std::vector<Thinning::Item> items;
  std::deque<std::string> new_lines;
  Record record;
  for (Entry entry : m_entries) {
    if (!parse_record(entry.line, record)) {
      continue;
    }
    if (is_leaving.contains({entry.start, entry.line})) {
      entry.line = new_lines.emplace_back(line_for_past(record));
      entry.is_trimmed = true;
    }
    items.push_back({entry, recipe_of(record)});
  }
  Thinning thinning(std::move(items), *this);
  std::string bytes = pack_frame(
      thinning.text_within(std::min(room * k_text_per_packed_byte, k_max_unpacked_bytes / 2)));
  while (bytes.size() > room) {
    bytes = pack_frame(thinning.text_within(thinning.size() * 3 / 4));
  }
  TRY_STATUS(write_new_file(m_directory, bytes));
  std::ranges::for_each(m_files, remove_file);
  return success();
}

size_t size_of_past(const std::string& journal) {
  size_t bytes = 0;
  for (const std::string& path : files_in(kept_path(Kept::past, journal))) {
    bytes += file_status(path).value_or(FileStatus{}).size;
  }
  return bytes;
}

Status begin_past(const std::string& journal) {
  const std::string directory = kept_path(Kept::past, journal);
  const double last_trim = files_in(directory).empty() ? last_trim_without_past(journal) : 0;
  // A trim of this release may just have written its kept file.
  if (last_trim == 0 || !files_in(directory).empty()) {
    return success();
  }
  return write_new_file(directory, pack_frame(first_line_for(last_trim, last_trim)));
}

} // namespace flagman
