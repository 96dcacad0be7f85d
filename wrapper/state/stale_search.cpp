#include "state/stale_search.hpp"

#include "planning/toolchain/archive.hpp"
#include "planning/toolchain/link_inputs.hpp"
#include "state/outdating.hpp"
#include "state/recorder.hpp"
#include "support/debug_log.hpp"
#include "support/paths.hpp"

namespace flagman {

StaleSearch::StaleSearch(const Sweep& sweep)
    : m_sweep(sweep), m_made(sweep.run.root), m_freshness(sweep.run) {
  m_made.read(sweep.journal);
}

StaleSearch::StaleSearch(const Sweep& sweep, const Record& record) : StaleSearch(sweep) {
  m_own_outputs = outputs_of(record);
  for (const std::string& path : m_own_outputs) {
    const auto last = m_made.newest().find(path);
    if (last == m_made.newest().end()) {
      continue;
    }
    if (const std::optional<Record> before = last->second->record()) {
      m_freshness.compare_variables(before->freshness, record.freshness);
    }
  }
}

Freshness::Shell StaleSearch::shell_for(const Record& record) const {
  const Footprint& footprint = record.freshness;
  const bool is_of_cmake_build = lies_in(m_sweep.cmake_root, record.directory);
  // A record from before release 1.2 does not say where make was started.
  const bool has_same_root = footprint.plan.empty() ? lies_in(m_sweep.run.root, record.directory)
                                                    : footprint.root == m_sweep.run.root;
  if (is_of_cmake_build || has_same_root || m_sweep.shell == Freshness::Shell::unknown) {
    return m_sweep.shell;
  }
  return Freshness::Shell::foreign;
}

bool StaleSearch::is_in_build(const Record& record) const {
  const bool is_by_hand = record.freshness.run.empty() && !record.freshness.plan.empty();
  return !is_by_hand && is_in_reach(record.directory);
}

bool StaleSearch::is_in_reach(std::string_view directory) const {
  return m_sweep.directory.empty() || lies_in(m_sweep.directory, directory);
}

const std::string& StaleSearch::why_stale(const MadeFile& file) {
  const auto [verdict, is_new] = m_verdicts.try_emplace(file.entry.line.data());
  if (!is_new) {
    return verdict->second;
  }
  if (const std::optional<Record> record = file.record()) {
    verdict->second = m_freshness.why_stale(*record, shell_for(*record));
  }
  if (!verdict->second.empty()) {
    debug("{} is stale: {}", file.output.path, verdict->second);
  }
  return verdict->second;
}

// The bytes are fresh if any command that made them is.
std::optional<StaleFile> StaleSearch::judge(const std::vector<const MadeFile*>& makers) {
  const auto is_fresh = [&](const MadeFile* file) { return why_stale(*file).empty(); };
  if (makers.empty() || std::ranges::any_of(makers, is_fresh)) {
    return std::nullopt;
  }
  const MadeFile& file = *makers.front();
  return StaleFile{.path = file.output.path,
                   .record = file.record().value_or(Record{}),
                   .why = why_stale(file),
                   .is_object = is_object(file.output),
                   .is_in_place = file.is_in_place()};
}

std::vector<StaleFile> StaleSearch::in_build() {
  std::vector<StaleFile> found;
  for (const auto& [path, file] : m_made.newest()) {
    if (has(m_own_outputs, path) || !is_in_reach(file->directory)) {
      continue;
    }
    std::optional<StaleFile> stale = judge(m_made.makers_of(path));
    if (stale && is_in_build(stale->record)) {
      stale->path = path;
      found.push_back(std::move(*stale));
    }
  }
  debug("looked at the {} of {}", counted(m_made.newest().size(), "output"), m_sweep.journal);
  return found;
}

Words StaleSearch::inputs_of(const Record& record) {
  CompileRequest request = request_of(record);
  if (record.runs.size() == 1) {
    request.words = record.as_run(); // with the libraries that rules added
  }
  return link_inputs(parse_request(request, m_facts), record.directory, m_facts);
}

void StaleSearch::look_at(const std::string& path, std::set<std::string>& seen,
                          std::vector<StaleFile>& found) {
  if (!seen.insert(path).second) {
    return;
  }
  // A library may come from another build, which has records of its own.
  const std::string directory(parent_path(path));
  if (!m_made.newest().contains(path) && m_searched_directories.insert(directory).second) {
    const std::string journal = nearest_journal(directory);
    m_made.read(journal.empty() ? kept_path(Kept::spare_journal) : journal);
  }
  std::vector<const MadeFile*> makers = m_made.makers_of(path);
  if (makers.empty() && contains(file_name(path), ".so")) {
    makers = m_made.makers_of(real_path(path));
  }
  const bool is_linked = !makers.empty() && !is_object(makers.front()->output);
  if (is_linked) {
    look_into(*makers.front(), seen, found);
  }
  if (std::optional<StaleFile> stale = judge(makers)) {
    stale->path = is_linked ? stale->path : path;
    stale->is_in_place = true;
    found.push_back(std::move(*stale));
  }

  const std::optional<MappedFile> file =
      makers.empty() ? optional_of(MappedFile::open(path)) : std::nullopt;
  for (const ArchiveMember& member : archive_members(file ? file->bytes() : "")) {
    if (member.bytes.size() != member.size) {
      look_at(absolute_path(directory, member.name), seen, found);
    } else if (std::optional<StaleFile> stale =
                   judge(m_made.makers_of_member(path, member.name, member.bytes))) {
      stale->library = path;
      found.push_back(std::move(*stale));
    }
  }
}

// A shared library holds its objects as they were at its link, whatever has become of them since.
void StaleSearch::look_into(const MadeFile& library, std::set<std::string>& seen,
                            std::vector<StaleFile>& found) {
  const std::optional<Record> link = library.record();
  for (const std::string& input : link ? inputs_of(*link) : Words{}) {
    const MadeFile* then = m_made.last_before(input, library.entry.start);
    // An object that is there, but is not the last one recorded, was not made through flagman.
    const bool is_unknown =
        then == nullptr || !is_object(then->output) ||
        (then == m_made.newest().at(input) && file_status(input) && !then->is_in_place());
    if (is_unknown) {
      look_at(input, seen, found);
    } else if (std::optional<StaleFile> stale = judge({then})) {
      stale->library = library.output.path;
      found.push_back(std::move(*stale));
    }
  }
}

std::vector<StaleFile> StaleSearch::among(const Words& inputs) {
  std::set<std::string> seen;
  std::vector<StaleFile> found;
  for (const std::string& input : inputs) {
    look_at(input, seen, found);
  }
  debug("checked {} of the link", counted(seen.size(), "input"));
  return found;
}

std::map<std::string, Words> StaleSearch::links() {
  std::map<std::string, Words> links;
  for (const auto& [path, file] : m_made.newest()) {
    const std::optional<Record> record = is_object(file->output) ? std::nullopt : file->record();
    if (record && is_in_build(*record) && file->is_in_place()) {
      links[path] = inputs_of(*record);
    }
  }
  return links;
}

std::set<std::string> StaleSearch::checked() {
  Words inputs;
  for (const auto& [output, its_inputs] : links()) {
    // A program that loads this library need not be linked again when the library is.
    if (contains(file_name(output), ".so")) {
      return {};
    }
    append(inputs, its_inputs);
  }
  std::set<std::string> paths;
  for (const StaleFile& file : among(inputs)) {
    paths.insert(file.path);
  }
  return paths;
}

} // namespace flagman
