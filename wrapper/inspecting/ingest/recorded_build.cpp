#include "inspecting/ingest/recorded_build.hpp"

#include "inspecting/ingest/fortran_steps.hpp"
#include "planning/toolchain/elf.hpp"
#include "state/build_tree.hpp"
#include "state/departures.hpp"
#include "state/spack_stage.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/tar.hpp"
#include "support/text_stream.hpp"

#include <algorithm>
#include <unordered_set>

namespace flagman {
namespace {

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

// The outputs that were no part of the project when an earlier build ended.
class Departures {
public:
  Departures(const Builds& builds, size_t index, const std::string& journal)
      : m_moves(journal), m_is_in_journal(builds.past.outputs()),
        m_is_made_later(builds.past.outputs()) {
    Record record;
    for (size_t i = 0; i < builds.all.size(); ++i) {
      for (const Past::Entry& entry : builds.all[i].entries) {
        m_is_in_journal[entry.output] = m_is_in_journal[entry.output] || !entry.is_trimmed;
        m_is_made_later[entry.output] = i >= index;
        if (i <= index && contains(entry.line, R"("departed")") &&
            parse_record(entry.line, record)) {
          take_note(record, builds.all[i].start);
        }
      }
    }
  }

  bool was_in_build(const Past::Entry& entry, Record record) {
    m_moves.follow(record);
    if (entry.start < m_noted_at && m_departed.contains(record.key())) {
      return false;
    }
    // Without a note, as under a makefile of the project's own, only today's state is known.
    const bool has_left =
        !m_is_in_journal[entry.output] || (m_noted_at == 0 && has_left_project(record, m_projects));
    if (has_left && !m_is_made_later[entry.output] && record.step != Step::preprocess) {
      in_doubt.push_back(record.main_file());
    }
    return true;
  }

  Words in_doubt;

private:
  void take_note(Record& record, double time) {
    m_moves.follow(record);
    if (record.departed) {
      m_departed = {record.departed->begin(), record.departed->end()};
      m_noted_at = time;
    }
  }

  Moves m_moves;
  std::vector<bool> m_is_in_journal;
  std::vector<bool> m_is_made_later;
  std::unordered_set<std::string> m_departed;
  double m_noted_at = 0;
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

std::string overwritten_commands(const Words& files) {
  return formatted("the earlier commands for {}, whose output the build wrote again",
                   some_file_names(files));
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
  Reading reading = {.damaged = summary.damaged};
  if (!summary.made_twice.empty()) {
    reading.gaps.push_back(overwritten_commands(summary.made_twice));
  }
  return reading;
}

Result<RecordedBuild::Reading> RecordedBuild::read_past(const RecordSink& sink) const {
  Departures departures(*m_builds, m_build, path);
  Record record;
  for (const Past::Entry& entry : m_builds->state_after(m_build)) {
    if (parse_record(entry.line, record) && departures.was_in_build(entry, record)) {
      TRY_STATUS(sink(record));
    }
  }
  Reading reading = {.damaged = m_builds->past.damaged()};
  if (!departures.in_doubt.empty()) {
    reading.gaps.push_back(
        formatted("when {} left the build", some_file_names(departures.in_doubt)));
  }
  return reading;
}

Result<RecordedBuild::Reading> RecordedBuild::read_stamp(const ProgramStamp& own,
                                                         const RecordSink& sink) const {
  Reading reading = TRY(read_lines(own.records, sink));
  if (!own.unrecorded.empty()) {
    reading.gaps.push_back(formatted("{} in {}, of which its link found no record",
                                     some_file_names(own.unrecorded), file_name(path)));
  }
  return reading;
}

} // namespace flagman
