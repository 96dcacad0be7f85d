// Finds and reads the records of a build that a user names.
//
// A bundle is a recorded build in one file, for a help desk. It is a .tar.gz of these:
//
//   flagman-bundle/CONTENTS.txt    what it holds, and what was left out
//   flagman-bundle/audit.json      the audit, as it came out on the build's machine
//   flagman-bundle/records.jsonl   the newest record of each output
//   flagman-bundle/machine.txt, rules/ and failures/   for people to read
//
// The audit is stored because it rests on files that stay behind: headers, libraries and objects.
#pragma once

#include "inspecting/ingest/builds.hpp"
#include "state/journal.hpp"
#include "state/program_stamp.hpp"

namespace flagman {

inline constexpr std::string_view k_bundle_folder = "flagman-bundle/";
inline constexpr std::string_view k_bundled_records = "records.jsonl";
inline constexpr std::string_view k_bundled_audit = "audit.json";

// `unpacked` is the start of a file, without its compression.
bool starts_as_bundle(std::string_view unpacked);
Result<std::string> read_from_bundle(const std::string& path, std::string_view name);

// The phrase for what is missed where only the last command of each output counts.
std::string overwritten_commands(const Words& files);

bool holds_records(const std::string& directory);

// The journal that `build` means: a build directory, a directory within one, a journal, or one of
// its files. Empty stands for the working directory. The failure says how to start recording.
Result<std::string> find_journal(const std::string& build);

// The records that stand for one build: the newest of each output, with the two steps of Ninja's
// Fortran joined. Sources and targets that had left a CMake project are left out.
class RecordedBuild {
public:
  enum class Kind : uint8_t { present, past, bundle, stamp };

  struct Reading {
    size_t damaged = 0; // lines that hold no whole record
    Words gaps;         // phrases for what the records do not cover
  };

  // `name` is what find_journal() takes, BUILD@N, BUILD@DATE, a bundle or a stamped program.
  static Result<RecordedBuild> find(const std::string& name);
  static RecordedBuild of_journal(std::string journal);
  // Nothing for a program without a stamp.
  static Result<std::optional<RecordedBuild>> of_program(const std::string& path);

  Result<Reading> read(const RecordSink& sink) const;

  // Only then are the files at its paths those that it was built from and has made.
  bool is_present() const { return kind == Kind::present; }
  // Its user's name and its secrets have been taken out.
  bool is_redacted() const { return kind == Kind::bundle || kind == Kind::stamp; }
  // False where a trim has dropped records that only repeated a command.
  bool is_timed() const;

  Kind kind = Kind::present;
  std::string path; // of the journal, the bundle or the program
  std::optional<ProgramStamp> stamp;

private:
  Result<Reading> read_present(const RecordSink& sink) const;
  Result<Reading> read_past(const RecordSink& sink) const;
  Result<Reading> read_stamp(const ProgramStamp& own, const RecordSink& sink) const;

  std::shared_ptr<const Builds> m_builds;
  size_t m_build = 0;
};

} // namespace flagman
