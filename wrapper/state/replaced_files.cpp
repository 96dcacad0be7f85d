// The part of StaleSearch that finds what a plain `make` has written between two runs of
// `flagman record`. Only `record` asks, since a launch that stopped a build for it might do so for
// ever.
#include "planning/toolchain/archive.hpp"
#include "state/footprint.hpp"
#include "state/fortran_modules.hpp"
#include "state/outdating.hpp"
#include "state/stale_search.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

bool is_written_after(const std::string& path, double time) {
  return file_status(path).value_or(FileStatus{}).modified > time;
}

bool has_other_bytes(const RecordedOutput& output) {
  return !output.stamp.empty() &&
         output.stamp != file_status(output.path).value_or(FileStatus{}).stamp() &&
         (output.content.empty() || output.content != digest_of_file(output.path));
}

} // namespace

// Its `why` is empty if the command had no rule, and would have none.
std::optional<StaleFile> StaleSearch::as_replaced(const MadeFile& file) {
  std::optional<Record> record = file.record();
  if (!record || record->freshness.run.empty()) {
    return std::nullopt;
  }
  StaleFile replaced = {.path = file.output.path,
                        .kind = is_object(file.output) ? StaleFile::Kind::object
                                                       : StaleFile::Kind::program,
                        .why = record->rules.empty() ? why_stale(file) : "it has lost its rules"};
  // Only its object's rule makes a module again.
  if (const Words objects = outputs_of(*record);
      is_module_file(replaced.path) && !objects.empty()) {
    replaced.path = objects.front();
  }
  replaced.record = std::move(*record);
  return replaced;
}

// A recipe may move its object, or leave it only in an archive. It is then known by its name.
StaleFiles StaleSearch::replaced_input(const std::string& path) {
  StaleFiles found;
  const auto take = [&](std::string_view name, std::string_view bytes) {
    const std::vector<const MadeFile*> namesakes = m_made.named(name);
    if (!namesakes.empty() && m_made.nearest_with(digest(bytes), path).empty()) {
      for (const MadeFile* file : namesakes) {
        if (std::optional<StaleFile> replaced = as_replaced(*file)) {
          found.push_back(std::move(*replaced));
        }
      }
    }
    return !namesakes.empty();
  };
  const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
  const std::string_view bytes = file ? file->bytes() : "";
  const std::vector<ArchiveMember> members = archive_members(bytes);
  bool is_derived = true;
  for (const ArchiveMember& member : members) {
    is_derived =
        member.bytes.size() == member.size && take(member.name, member.bytes) && is_derived;
  }
  if (extension(path) == ".o") {
    take(file_name(path), bytes);
  }
  for (StaleFile& replaced : found) {
    replaced.kind = StaleFile::Kind::absent;
    replaced.library = path;
    replaced.is_library_derived = !members.empty() && is_derived && is_original(path, replaced);
  }
  return found;
}

StaleFiles StaleSearch::replaced(double last_recording) {
  // Of a run that was killed, or that was not `record`'s, only the last command is known.
  double last_command = 0;
  for (const auto& [path, file] : m_made.newest()) {
    last_command = std::max(last_command, file->entry.start);
  }
  const auto end_of_run = [&](const MadeFile* file) {
    return file->entry.start < last_recording ? last_recording : last_command;
  };
  StaleFiles found;
  std::vector<const MadeFile*> links;
  for (const auto& [path, file] : m_made.newest()) {
    if (!is_in_reach(*file)) {
      continue;
    }
    if (!is_object(file->output)) {
      links.push_back(file);
    }
    if (is_written_after(path, end_of_run(file)) && has_other_bytes(file->output)) {
      if (std::optional<StaleFile> replaced = as_replaced(*file)) {
        found.push_back(std::move(*replaced));
      }
    }
  }
  // The user may edit what -S or -E has written, so that alone is no sign of a build.
  if (std::ranges::all_of(found, is_text_output, &StaleFile::path)) {
    return {};
  }
  std::set<std::string> seen;
  for (const MadeFile* link : links) {
    for (const std::string& input : inputs_of(*link)) {
      if (lies_in(m_sweep.run.root, input) && !m_made.newest().contains(input) &&
          is_written_after(input, end_of_run(link)) && seen.insert(input).second) {
        append(found, replaced_input(input));
      }
    }
  }
  // Those without rules go too, since they may have read a module that lacked its own.
  const auto has_lost_rules = [](const StaleFile& file) { return !file.why.empty(); };
  return std::ranges::any_of(found, has_lost_rules) ? found : StaleFiles{};
}

} // namespace flagman
