#include "inspecting/ingest/recorded_build.hpp"

#include "inspecting/ingest/fortran_steps.hpp"
#include "planning/cmake/cmake.hpp"
#include "planning/cmake/cmake_project.hpp"
#include "planning/toolchain/elf.hpp"
#include "state/build_tree.hpp"
#include "state/spack_stage.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/tar.hpp"
#include "support/text_stream.hpp"

#include <algorithm>
#include <unordered_set>

namespace flagman {
namespace {

bool is_cmakes_object(std::string_view path) {
  return !cmake_target_in(path).empty();
}

// Only what CMake itself asked for can be missed in its files.
bool has_left_project(const Record& record, CMakeProjects& projects) {
  const bool is_cmakes = is_cmakes_object(record.output) ||
                         (record.is_link() && std::ranges::any_of(record.asked, is_cmakes_object));
  if (!is_cmakes) {
    return false;
  }
  const CMakeProject* project = projects.around(record.directory);
  return project != nullptr && project->has_dropped(record.output);
}

bool is_bundle(const std::string& path) {
  if (!is_regular_file(path)) {
    return false;
  }
  const std::optional<TextStream> stream = optional_of(TextStream::open(path));
  return stream && starts_as_bundle(stream->head());
}

Result<RecordedBuild::Reading> read_lines(std::string_view lines, const RecordSink& sink) {
  JournalSummary summary;
  Record record;
  while (!lines.empty()) {
    TRY_STATUS(summary.pass_on(take_line(lines), record, sink));
  }
  return RecordedBuild::Reading{.damaged = summary.damaged};
}

// Whether an output that has left the build since was still in it when an earlier build ended. No
// record says when it left, so that takes a sign.
class Departures {
public:
  Departures(const Builds& builds, size_t index)
      : m_is_in_journal(builds.past.outputs()), m_is_made_later(builds.past.outputs()) {
    std::unordered_set<const char*> current;
    for (const Past::Entry& entry : builds.state_after(index)) {
      current.insert(entry.line.data());
    }
    for (size_t i = 0; i < builds.all.size(); ++i) {
      for (const Past::Entry& entry : builds.all[i].entries) {
        m_is_in_journal[entry.output] = m_is_in_journal[entry.output] || !entry.is_trimmed;
        m_is_made_later[entry.output] = i >= index;
        if (i <= index) {
          take_link(entry.line, current.contains(entry.line.data()));
        }
      }
    }
  }

  bool was_in_build(const Past::Entry& entry, const Record& record) {
    const bool has_left = !m_is_in_journal[entry.output] || has_left_project(record, m_projects);
    if (!has_left || m_is_made_later[entry.output]) {
      return true;
    }
    const auto linked = m_linked.find(hash_of(record.key()));
    if (linked == m_linked.end() && record.step != Step::preprocess) {
      in_doubt.push_back(record.main_file());
    }
    return linked != m_linked.end() && linked->second;
  }

  Words in_doubt;

private:
  void take_link(std::string_view line, bool is_current) {
    Record link;
    if (!parse_record(line, link, Extent::key_only) || !link.is_link() ||
        !parse_record(line, link)) {
      return;
    }
    const bool counts = is_current && !has_left_project(link, m_projects);
    for (const std::string& word : link.asked) {
      if (word != link.output && (counts || !is_current)) {
        m_linked[hash_of(absolute_path(link.directory, word))] |= counts;
      }
    }
  }

  std::vector<bool> m_is_in_journal;
  std::vector<bool> m_is_made_later;
  std::unordered_map<uint64_t, bool> m_linked; // by a link at all, and by one that was the newest
  CMakeProjects m_projects;
};

} // namespace

// A tar file starts with the name of its first member, padded with null bytes.
bool starts_as_bundle(std::string_view unpacked) {
  return unpacked.starts_with(k_bundle_folder) && has(unpacked.substr(0, 100), '\0');
}

Result<std::string> read_from_bundle(const std::string& path, std::string_view name) {
  return read_tar_member(path, formatted("{}{}", k_bundle_folder, name));
}

bool holds_records(const std::string& directory) {
  return !journal_files(directory).empty();
}

Result<std::string> find_journal(const std::string& build) {
  const std::string path = absolute_path(TRY(working_directory()), build);
  if (NamedMoment::in(build)) {
    return fail("{} is a build of the past, and this takes the directory as it is", build);
  }
  if (!file_status(path)) {
    return fail_errno("read", build);
  }
  if (!is_directory(path)) {
    return path;
  }
  const std::string inside = join_path(path, k_journal_name);
  const std::string found = find_build_tree(path).journal;
  const Words candidates = build.empty() ? Words{found, path} : Words{inside, path, found};
  for (const std::string& journal : candidates) {
    if (holds_records(journal)) {
      return journal;
    }
  }
  return fail("{} holds no records; build with `cmake -C {}/share/flagman/flagman.cmake` or under "
              "`flagman record -- make`, from a clean tree",
              path, install_prefix());
}

Result<RecordedBuild> RecordedBuild::find(const std::string& name) {
  if (const std::optional<NamedMoment> named = NamedMoment::in(name)) {
    RecordedBuild build = TRY(find(named->directory));
    build.m_builds = std::make_shared<Builds>(TRY(Builds::read(build.path)));
    build.m_build = TRY(build.m_builds->find(named->moment, named->directory));
    build.kind = build.m_build + 1 == build.m_builds->all.size() ? Kind::present : Kind::past;
    return build;
  }
  const std::string path = absolute_path(TRY(working_directory()), name);
  if (is_elf(path)) {
    if (std::optional<RecordedBuild> build = TRY(of_program(path))) {
      return std::move(*build);
    }
    return fail("{} has no stamp. Set `stamp = true` in flagman.toml, or FLAGMAN_STAMP=1, and link "
                "it again",
                name);
  }
  const std::optional<SpackStage> stage =
      is_directory(path) ? SpackStage::around(path) : std::nullopt;
  RecordedBuild build =
      of_journal(stage && !stage->journal.empty() ? stage->journal : TRY(find_journal(name)));
  build.kind = is_bundle(build.path) ? Kind::bundle : Kind::present;
  return build;
}

RecordedBuild RecordedBuild::of_journal(std::string journal) {
  RecordedBuild build;
  build.path = std::move(journal);
  return build;
}

Result<std::optional<RecordedBuild>> RecordedBuild::of_program(const std::string& path) {
  RecordedBuild build = of_journal(path);
  build.kind = Kind::stamp;
  build.stamp = TRY(flagman::read_stamp(path));
  return build.stamp ? std::optional(std::move(build)) : std::nullopt;
}

bool RecordedBuild::is_timed() const {
  return kind != Kind::stamp && (kind != Kind::past || m_builds->all[m_build].is_timed);
}

Result<RecordedBuild::Reading> RecordedBuild::read(const RecordSink& sink) const {
  if (stamp) {
    return read_stamp(*stamp, sink);
  }
  if (kind == Kind::bundle) {
    return read_lines(TRY(read_from_bundle(path, k_bundled_records)), sink);
  }
  FortranStepJoiner joiner(sink);
  const RecordSink join = std::bind_front(&FortranStepJoiner::take, &joiner);
  Reading reading = TRY(kind == Kind::past ? read_past(join) : read_present(join));
  TRY_STATUS(joiner.finish());
  return reading;
}

Result<RecordedBuild::Reading> RecordedBuild::read_present(const RecordSink& sink) const {
  CMakeProjects projects;
  // Spack starts each attempt from clean, so what failed in an earlier one is past.
  const double attempt =
      file_status(kept_path(Kept::spack_attempt, path)).value_or(FileStatus{}).modified;
  const JournalSummary summary = TRY(read_journal(path, [&](Record& record) -> Status {
    if (has_left_project(record, projects) || (record.failed() && record.start < attempt)) {
      return success();
    }
    return sink(record);
  }));
  if (summary.records == 0 && summary.damaged > 0) {
    return fail("{} holds no whole record", path);
  }
  return Reading{.damaged = summary.damaged};
}

Result<RecordedBuild::Reading> RecordedBuild::read_past(const RecordSink& sink) const {
  Departures departures(*m_builds, m_build);
  Record record;
  for (const Past::Entry& entry : m_builds->state_after(m_build)) {
    if (parse_record(entry.line, record) && departures.was_in_build(entry, record)) {
      TRY_STATUS(sink(record));
    }
  }
  Reading reading = {.damaged = m_builds->past.damaged()};
  if (!departures.in_doubt.empty()) {
    reading.gaps.push_back(formatted("{}, which left the build at an unknown time",
                                     some_file_names(departures.in_doubt)));
  }
  return reading;
}

Result<RecordedBuild::Reading> RecordedBuild::read_stamp(const ProgramStamp& own,
                                                         const RecordSink& sink) const {
  Reading reading = TRY(read_lines(own.records, sink));
  if (!own.unrecorded.empty()) {
    reading.gaps.push_back(formatted("{} in {}, which flagman did not see made",
                                     some_file_names(own.unrecorded), file_name(path)));
  }
  return reading;
}

} // namespace flagman
