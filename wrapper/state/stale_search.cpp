#include "state/stale_search.hpp"

#include "planning/toolchain/archive.hpp"
#include "planning/toolchain/link_inputs.hpp"
#include "state/footprint.hpp"
#include "state/fortran_modules.hpp"
#include "state/outdating.hpp"
#include "state/recorder.hpp"
#include "support/debug_log.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

bool is_made_by_hand(const Record& record) {
  return record.freshness.run.empty() && !record.freshness.plan.empty();
}

} // namespace

StaleSearch::StaleSearch(const Sweep& sweep)
    : m_sweep(sweep), m_variants{sweep.run.variant}, m_made(sweep.run.root),
      m_freshness(sweep.run) {
  m_made.read_build(sweep.journal, !sweep.cmake_root.empty());
  m_made.read(sweep.outer_journal);
}

StaleSearch::StaleSearch(const Sweep& sweep, const Record& record) : StaleSearch(sweep) {
  for (const std::string& path : outputs_of(record)) {
    const MadeFile* last = m_made.last_before(path, now());
    if (const std::optional<Record> before = last != nullptr ? last->record() : std::nullopt) {
      m_freshness.compare(*before, record);
      m_variants.insert(before->freshness.variant);
    }
  }
}

Freshness::Shell StaleSearch::shell_for(const Record& record) const {
  const Footprint& footprint = record.freshness;
  if (m_sweep.shell == Freshness::Shell::unknown || lies_in(m_sweep.cmake_root, record.directory)) {
    return m_sweep.shell;
  }
  if (!m_is_link && !m_variants.contains(footprint.variant)) {
    return Freshness::Shell::unknown;
  }
  // A record from before release 1.2 does not say where make was started.
  const bool has_same_root = footprint.plan.empty() ? lies_in(m_sweep.run.root, record.directory)
                                                    : footprint.root == m_sweep.run.root;
  if (has_same_root) {
    return Freshness::Shell::same;
  }
  // A build beside this one has variables of its own, until a link takes its objects in.
  return m_is_link || lies_in(m_sweep.run.root, record.directory) ? Freshness::Shell::foreign
                                                                  : Freshness::Shell::unknown;
}

// What another build has installed is meant to stay as it is, whatever that build does next.
bool StaleSearch::is_installed(const Record& maker, const std::string& path) const {
  const std::string& root = maker.freshness.root;
  return shell_for(maker) != Freshness::Shell::same &&
         !lies_in(root.empty() ? maker.directory : root, path);
}

bool StaleSearch::is_in_reach(const MadeFile& file) const {
  if (!m_sweep.directory.empty()) {
    return lies_in(m_sweep.directory, file.directory);
  }
  return file.journal == m_sweep.journal || lies_in(parent_path(m_sweep.journal), file.directory);
}

const std::string& StaleSearch::why_stale(const MadeFile& file) {
  const auto [entry, is_new] = m_reasons.try_emplace(file.entry.line.data());
  std::string& reason = entry->second;
  if (const std::optional<Record> record = is_new ? file.record() : std::nullopt) {
    reason = m_freshness.why_stale(*record, shell_for(*record));
    if (const std::string input = reason.empty() ? stale_input_of(*record) : ""; !input.empty()) {
      reason = formatted("it was compiled with a stale {}", input);
    }
  }
  if (is_new && !reason.empty()) {
    debug("{} is stale: {}", file.output.path, reason);
  }
  return reason;
}

// Make does not miss a preprocessed source, and many a makefile does not know a module's users. An
// input counts only if it has changed or is about to, or no new compile would end the staleness.
std::string StaleSearch::stale_input_of(const Record& record) {
  for (const auto& [name, content] : record.freshness.inputs) {
    const std::string path = absolute_path(record.directory, name);
    m_made.read_for(path);
    const std::vector<const MadeFile*> makers = m_made.nearest_with(content, path);
    const auto is_stale = [&](const MadeFile* maker) { return !why_stale(*maker).empty(); };
    if (!makers.empty() && std::ranges::all_of(makers, is_stale) &&
        (digest_of_file(path) != content || is_to_be_remade(*makers.front(), path))) {
      return name;
    }
  }
  return "";
}

// The build may have moved or copied `input` to `read_at`.
bool StaleSearch::is_to_be_remade(const MadeFile& input, const std::string& read_at) {
  // One that has been dated back may have left the build, so it is no reason to stop once more.
  const auto is_pending = [&](const std::string& path) {
    const std::vector<const MadeFile*> makers = m_made.makers_of(path);
    return !makers.empty() && makers.front()->entry.start == input.entry.start &&
           (m_is_stopping || file_status(path).value_or(FileStatus{}).modified != k_outdated_time);
  };
  const Record maker = input.record().value_or(Record{});
  return !is_installed(maker, read_at) &&
         (is_pending(input.output.path) || std::ranges::any_of(outputs_of(maker), is_pending));
}

std::optional<StaleFile> StaleSearch::judge(const std::vector<const MadeFile*>& makers) {
  if (makers.empty() || why_stale(*makers.front()).empty()) {
    return std::nullopt;
  }
  const MadeFile& file = *makers.front();
  StaleFile stale = {.path = file.output.path,
                     .kind = is_object(file.output) ? StaleFile::Kind::object
                                                    : StaleFile::Kind::program,
                     .record = file.record().value_or(Record{}),
                     .why = why_stale(file)};
  // A hit in a cache in front leaves no record, so an earlier command may stand behind these bytes.
  const auto is_fresh = [&](const MadeFile* other) { return why_stale(*other).empty(); };
  if (has(stale.record.freshness.arrival, k_behind_cache) &&
      std::ranges::any_of(makers, is_fresh)) {
    return std::nullopt;
  }
  if (!has(m_made.makers_of(stale.path), &file)) {
    stale.kind = StaleFile::Kind::absent;
  }
  return stale;
}

StaleFiles StaleSearch::in_build(bool is_stopping) {
  m_is_stopping = is_stopping;
  m_is_link = false;
  m_reasons.clear();
  StaleFiles found;
  for (const auto& [path, file] : m_made.newest()) {
    if (!is_in_reach(*file)) {
      continue;
    }
    const std::vector<const MadeFile*> makers = m_made.makers_of(path);
    std::optional<StaleFile> stale = judge(makers.empty() ? std::vector{file} : makers);
    if (stale && stale->path == path && !is_made_by_hand(stale->record)) {
      if (is_module_file(path) && stale->kind == StaleFile::Kind::object) {
        append(found, fresh_objects_behind(path));
      }
      found.push_back(std::move(*stale));
    }
  }
  debug("looked at the outputs of {}", m_sweep.journal);
  return found;
}

// Only an object's rule makes a module again, and a debug and a release build may share one.
StaleFiles StaleSearch::fresh_objects_behind(const std::string& module) {
  std::set<std::string> objects;
  for (const MadeFile* writer : m_made.writers_of(module)) {
    const Words outputs = outputs_of(writer->record().value_or(Record{}));
    objects.insert(outputs.begin(), outputs.end());
  }
  StaleFiles found;
  for (const std::string& path : objects) {
    const std::vector<const MadeFile*> makers = m_made.makers_of(path);
    if (!makers.empty() && is_object(makers.front()->output) && !judge(makers)) {
      found.push_back({.path = path,
                       .record = makers.front()->record().value_or(Record{}),
                       .why = formatted("it comes with a stale {}", file_name(module))});
    }
  }
  return found;
}

Words StaleSearch::inputs_of(const MadeFile& linked) {
  const std::optional<Record> record = linked.record();
  return record ? link_inputs(link_command_of(*record, m_facts), record->directory, m_facts)
                : Words{};
}

const StaleFiles& StaleSearch::look_at(const std::string& path) {
  const auto [entry, is_new] = m_inputs.try_emplace(path);
  StaleFiles& found = entry->second;
  if (!is_new) {
    return found;
  }
  m_made.read_for(path);
  std::vector<const MadeFile*> makers =
      m_made.makers_of(contains(file_name(path), ".so") ? real_path(path) : path);
  if (makers.empty() && !file_status(path) && m_made.newest().contains(path)) {
    makers = {m_made.newest().at(path)};
  }
  if (makers.empty()) {
    found = look_into_archive(path);
  } else if (!is_object(makers.front()->output)) {
    found = look_into_linked(*makers.front());
  }
  if (std::optional<StaleFile> stale = judge(makers)) {
    if (is_object(makers.front()->output) && real_path(stale->path) != real_path(path)) {
      stale->path = path;
      stale->kind = StaleFile::Kind::copy;
    }
    found.push_back(std::move(*stale));
  }
  return found;
}

// A shared library holds its objects as they were at its link, whatever has become of them since.
StaleFiles StaleSearch::look_into_linked(const MadeFile& library) {
  StaleFiles found;
  for (const std::string& input : inputs_of(library)) {
    const MadeFile* then = m_made.last_before(input, library.entry.start);
    // An object that is there, but is not the last one recorded, was not made through flagman.
    if (then == nullptr || !is_object(then->output) ||
        (then == m_made.newest().at(input) && file_status(input) && !then->is_in_place())) {
      append(found, look_at(input));
    } else if (std::optional<StaleFile> stale = judge({then})) {
      stale->library = library.output.path;
      found.push_back(std::move(*stale));
    }
  }
  return found;
}

StaleFiles StaleSearch::look_into_archive(const std::string& path) {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
  StaleFiles found;
  bool is_derived = true;
  for (const ArchiveMember& member : archive_members(file ? file->bytes() : "")) {
    if (member.bytes.size() != member.size) { // as in a thin archive
      append(found, look_at(absolute_path(parent_path(path), member.name)));
      continue;
    }
    const std::vector<const MadeFile*> makers =
        m_made.makers_of_member(path, member.name, member.bytes);
    is_derived = is_derived && !makers.empty();
    std::optional<StaleFile> stale = judge(makers);
    if (stale && !is_installed(stale->record, path)) {
      stale->library = path;
      found.push_back(std::move(*stale));
    }
  }
  for (StaleFile& stale : found) {
    stale.is_library_derived |= is_derived && is_original(path, stale) && stale.library == path &&
                                !is_made_by_hand(stale.record);
  }
  return found;
}

// Anywhere else it may be a copy, which only `make install` would bring back.
bool StaleSearch::is_original(const std::string& archive, const StaleFile& member) const {
  return lies_in(m_sweep.cmake_root, archive) || parent_path(archive) == member.record.directory ||
         parent_path(archive) == parent_path(member.path);
}

StaleFiles StaleSearch::in_link(const Words& inputs) {
  m_is_link = true;
  return among(inputs);
}

StaleFiles StaleSearch::among(const Words& inputs) {
  StaleFiles found;
  std::set<std::string> seen;
  for (const std::string& input : inputs) {
    for (const StaleFile& file : look_at(input)) {
      if (seen.insert(file.path + file.library).second) {
        found.push_back(file);
      }
    }
  }
  debug("checked the link's {}", counted(inputs.size(), "input"));
  return found;
}

std::map<std::string, Words> StaleSearch::links() {
  std::map<std::string, Words> links;
  for (const auto& [path, file] : m_made.newest()) {
    if (!is_object(file->output) && is_in_reach(*file) && file->is_in_place() &&
        !is_made_by_hand(file->record().value_or(Record{}))) {
      links[path] = inputs_of(*file);
    }
  }
  return links;
}

Words StaleSearch::unstamped_links() {
  Words paths;
  for (const auto& [path, file] : m_made.newest()) {
    const std::optional<Record> record = is_object(file->output) ? std::nullopt : file->record();
    if (record && !record->freshness.plan.empty() && !is_made_by_hand(*record) &&
        is_in_reach(*file) && m_freshness.lacks_stamp(*record, shell_for(*record)) &&
        file->is_in_place()) {
      paths.push_back(path);
    }
  }
  return paths;
}

} // namespace flagman
