#include "state/made_files.hpp"

#include "state/footprint.hpp"
#include "state/fortran_modules.hpp"
#include "state/journal.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// For a step that follows the command, and for a file server whose clock is ahead.
constexpr double k_leeway_seconds = 60;

size_t shared_length(std::string_view one, std::string_view other) {
  return static_cast<size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
}

void move_path(std::string& path, const MadeFile& file) {
  if (lies_in(file.moved_from, path)) {
    path.replace(0, file.moved_from.size(), file.moved_to);
  }
}

MadeFile moved(MadeFile file, std::string_view from, std::string_view to) {
  file.moved_from = from;
  file.moved_to = to;
  move_path(file.output.path, file);
  move_path(file.directory, file);
  return file;
}

std::string stem_in(const std::string& directory, std::string_view path) {
  return join_path(directory, file_name(path).substr(0, file_name(path).find('.')));
}

// Of the passes that began before `time`, in `run` if given, the likeliest to have written `path`.
std::optional<MadeFile> pass_behind(const std::string& path, const std::vector<MadeFile>& passes,
                                    double time, const std::optional<std::string>& run) {
  std::map<std::tuple<bool, bool, double>, MadeFile> ranked;
  for (const MadeFile& pass : passes) {
    const Record record = pass.record().value_or(Record{});
    const std::string source = absolute_path(record.directory, record.main_file());
    const bool is_for_another =
        file_name(pass.output.path) == file_name(path) && pass.output.path != path;
    if (!is_for_another && file_name(source) != file_name(path) && pass.entry.start < time &&
        !has(record.asked, "-M") && !has(record.asked, "-MM") &&
        (!run || record.freshness.run == *run)) {
      const bool is_beside = file_name(parent_path(source)) == file_name(parent_path(path));
      ranked[{record.main_file() != "-", is_beside, pass.entry.start}] = pass;
    }
  }
  return ranked.empty() ? std::nullopt : std::optional(ranked.rbegin()->second);
}

} // namespace

std::optional<Record> MadeFile::record() const {
  Record record;
  if (!parse_record(entry.line, record) || record.failed()) {
    return std::nullopt;
  }
  move_path(record.directory, *this);
  move_path(record.freshness.root, *this);
  return record;
}

bool MadeFile::is_in_place() const {
  const std::optional<FileStatus> status = file_status(output.path);
  return (status && status->stamp() == output.stamp) ||
         (output.content.empty() ? has_its_date() : output.content == digest_of_file(output.path));
}

bool MadeFile::has_its_date() const {
  const std::optional<FileStatus> status = file_status(output.path);
  // An empty one is about to be written, by a command whose output the shell has redirected.
  const std::optional<Record> maker = status && status->size > 0 ? record() : std::nullopt;
  return status && maker && status->type == FileStatus::Type::regular &&
         status->modified < maker->start + maker->wall_seconds + k_leeway_seconds;
}

void MadeFiles::read(const std::string& journal) {
  const auto [slot, is_new] = m_journals.try_emplace(journal);
  if (!is_new || journal.empty() || !is_users_own(journal)) {
    return;
  }
  slot->second = optional_of(index_journal(journal)).value_or(JournalIndex());
  Passes passes;
  const size_t first = m_files.size();
  Record head;
  for (const JournalIndex::Entry& entry : slot->second.all()) {
    parse_record(entry.line, head, Extent::key_only);
    Footprint& footprint = head.freshness;
    if (footprint.plan.empty()) {
      for (std::string& path : outputs_of(head)) {
        footprint.outputs.push_back({.path = std::move(path)});
      }
    }
    const bool has_moved = footprint.journal != journal && file_name(journal) == k_journal_name;
    const auto made = [&](RecordedOutput output) {
      return moved({std::move(output), entry, slot->first, head.directory},
                   has_moved ? parent_path(footprint.journal) : "", parent_path(journal));
    };
    if (head.step == Step::preprocess) {
      MadeFile pass = made(footprint.outputs.empty() ? RecordedOutput{} : footprint.outputs[0]);
      const bool is_filter = head.main_file() == "-";
      const std::string& named = is_filter ? pass.output.path : head.main_file();
      passes[stem_in(pass.directory, named)].push_back(pass);
      if (is_filter) {
        continue; // a pass over a named file may have fed it
      }
    }
    for (RecordedOutput& output : footprint.outputs) {
      add(made(std::move(output)));
    }
  }
  // The newest first, and each command once, however many files it has made.
  std::map<std::pair<double, const char*>, const MadeFile*, std::greater<>> readers;
  for (size_t index = first; !passes.empty() && index < m_files.size(); ++index) {
    const MadeFile& file = m_files[index];
    readers[{file.entry.start, file.entry.line.data()}] = &file;
  }
  std::set<std::string> judged;
  for (const auto& [order, reader] : readers) {
    add_preprocessed(reader->record().value_or(Record{}), passes, judged);
  }
}

void MadeFiles::read_build(const std::string& journal, bool is_cmakes) {
  read(journal);
  const std::string inner = kept_path(Kept::inner_journals, journal);
  for (const std::string& name : list_directory(inner)) {
    read(link_target(join_path(inner, name)).value_or(""));
  }
  // The build may have begun without a journal.
  if (!is_cmakes) {
    read(kept_path(Kept::spare_journal));
  }
}

void MadeFiles::read_for(const std::string& path) {
  const std::string directory(parent_path(path));
  if (!m_newest.contains(path) && m_searched_directories.insert(directory).second) {
    const std::string journal = nearest_journal(directory);
    read(journal.empty() ? kept_path(Kept::spare_journal) : journal);
  }
}

// A build may pipe, move or edit what -E writes. So an input comes from the last pass over a file
// of its stem if it was written just after that, or, if it is gone, was compiled in the same run.
void MadeFiles::add_preprocessed(const Record& compile, Passes& passes,
                                 std::set<std::string>& judged) {
  for (const auto& [name, content] : compile.freshness.inputs) {
    const std::string path = absolute_path(compile.directory, name);
    const std::vector<MadeFile>& of_stem = passes[stem_in(compile.directory, path)];
    if (of_stem.empty() || is_module_file(path) || judged.contains(path)) {
      continue;
    }
    const std::optional<FileStatus> status = file_status(path);
    const std::string present = status ? digest_of_file(path) : content;
    const FileStatus dates = status.value_or(FileStatus{});
    const double written = present == content ? dates.modified : dates.written_by();
    std::optional<MadeFile> last =
        pass_behind(path, of_stem, std::max(compile.start, written),
                    status ? std::nullopt : std::optional(compile.freshness.run));
    if (!last) {
      continue;
    }
    if (status) {
      judged.insert(path); // an earlier compile would credit its own pass with today's content
    }
    last->output = {path, "unknown", present};
    // Many a header has its source's stem, so a clock that is behind is allowed only for a source.
    const bool is_after =
        dates.written_by() + (is_fortran_source(path) ? 1 : 0) > last->entry.start;
    const bool is_edited = present != content && last->entry.start < compile.start;
    if (!status || (is_after && !is_edited && last->has_its_date())) {
      add(std::move(*last));
    }
  }
}

// A build without a journal takes no records along when it is moved or copied.
void MadeFiles::add_copy_in_root(const MadeFile& file) {
  if (m_root.empty() || lies_in(m_root, file.directory) || !file.moved_from.empty()) {
    return;
  }
  MadeFile copy = moved(file, file.record().value_or(Record{}).freshness.root, m_root);
  if (!m_newest.contains(copy.output.path) && copy.is_in_place()) {
    add(std::move(copy));
  }
}

void MadeFiles::add(MadeFile added) {
  const MadeFile& file = m_files.emplace_back(std::move(added));
  const MadeFile*& newest = m_newest[file.output.path];
  if (newest == nullptr || newest->entry.start <= file.entry.start) {
    newest = &file;
  }
  if (!file.output.content.empty()) {
    m_by_content.emplace(file.output.content, &file);
  }
  m_by_name.emplace(file_name(file.output.path), &file);
}

// Two builds, or two targets of one, may well compile a source to the same bytes.
std::vector<const MadeFile*> MadeFiles::nearest_with(const std::string& content,
                                                     const std::string& place) {
  const auto all_with_content = [&] {
    const auto [first, last] = m_by_content.equal_range(content);
    std::vector<const MadeFile*> files;
    std::transform(first, last, std::back_inserter(files),
                   [](const auto& match) { return match.second; });
    return files;
  };
  if (!m_newest.contains(place)) {
    for (const MadeFile* file : all_with_content()) {
      add_copy_in_root(*file);
    }
  }
  std::vector<const MadeFile*> found = all_with_content();
  std::ranges::sort(found, std::greater(), [&](const MadeFile* file) {
    const std::string& path = file->output.path;
    const bool is_current = m_newest.at(path)->output.content == content;
    return std::tuple(shared_length(path, place), is_current, file->entry.start);
  });
  const std::string path = found.empty() ? "" : found.front()->output.path;
  std::erase_if(found, [&](const MadeFile* file) { return file->output.path != path; });
  return found;
}

std::vector<const MadeFile*> MadeFiles::makers_of(const std::string& path) {
  const auto newest = m_newest.find(path);
  if (newest != m_newest.end() && newest->second->is_in_place()) {
    const std::string& content = newest->second->output.content;
    return content.empty() ? std::vector{newest->second} : nearest_with(content, path);
  }
  const bool is_object = listed(".o .obj", extension(path));
  std::vector<const MadeFile*> found = nearest_with(is_object ? digest_of_file(path) : "", path);
  if (found.empty() && newest != m_newest.end() && !is_module_file(path) &&
      newest->second->has_its_date() &&
      !newest->second->record().value_or(Record{}).freshness.run.empty()) {
    found.push_back(newest->second);
  }
  return found;
}

std::vector<const MadeFile*> MadeFiles::twins_of(const MadeFile& file) const {
  std::vector<const MadeFile*> twins;
  for (auto [match, end] = m_by_content.equal_range(file.output.content); match != end; ++match) {
    const MadeFile* other = match->second;
    if (other->directory == file.directory &&
        file_name(other->output.path) == file_name(file.output.path) &&
        m_newest.at(other->output.path) == other) {
      twins.push_back(other);
    }
  }
  return twins;
}

std::vector<const MadeFile*> MadeFiles::named(std::string_view name) const {
  std::vector<const MadeFile*> files;
  for (auto [match, end] = m_by_name.equal_range(name); match != end; ++match) {
    files.push_back(match->second);
  }
  return files;
}

std::vector<const MadeFile*> MadeFiles::writers_of(const std::string& path) const {
  std::vector<const MadeFile*> writers = named(file_name(path));
  std::erase_if(writers, [&](const MadeFile* file) { return file->output.path != path; });
  return writers;
}

const MadeFile* MadeFiles::last_before(const std::string& path, double time) const {
  const MadeFile* last = nullptr;
  for (const MadeFile* file : writers_of(path)) {
    if (file->entry.start < time && (last == nullptr || last->entry.start < file->entry.start)) {
      last = file;
    }
  }
  return last;
}

std::vector<const MadeFile*> MadeFiles::makers_of_member(const std::string& archive,
                                                         std::string_view name,
                                                         std::string_view content) {
  if (!m_by_name.contains(name)) {
    return {}; // which spares reading the system's libraries
  }
  const std::string wanted = digest(content);
  std::vector<const MadeFile*> found = nearest_with(wanted, archive);
  // The object itself may be known by its date alone.
  for (auto [match, end] = m_by_name.equal_range(name); found.empty() && match != end; ++match) {
    const std::string& path = match->second->output.path;
    if (file_status(path).value_or(FileStatus{}).size == content.size() &&
        digest_of_file(path) == wanted) {
      return makers_of(path);
    }
  }
  return found;
}

} // namespace flagman
