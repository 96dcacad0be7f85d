// What a user hands to audit or diff. Whatever it is, its commands come out as records.
#pragma once

#include "inspecting/ingest/recorded_build.hpp"
#include "planning/command/launcher_prefix.hpp"
#include "planning/toolchain/kokkos.hpp"
#include "support/text_stream.hpp"

namespace flagman {

// One compile or link. The record's step, output, sources and language are filled in.
struct FoundCommand {
  const Record& record;
  const LauncherPrefix& prefix;
  size_t line = 0;            // in a log
  bool is_unrecorded = false; // it comes from the database of a build that has other records
};

// What is not wanted may be left as it is.
struct InputSink {
  std::function<Status(const FoundCommand& found)> command;
  // A command that only preprocesses, unless its record shows that it failed.
  std::function<Status(const FoundCommand& found)> preprocessing = [](auto&) { return success(); };
  // An archiver's command in a log. The paths are absolute.
  std::function<void(const std::string& archive, const Words& members)> archive = [](auto&, auto&) {
  };
  // Each line of a log that holds no command, without colour codes and time stamps.
  std::function<Status(std::string_view text, size_t line)> other_line = [](auto, auto) {
    return success();
  };
  // A sentence on something that could not be read, such as a missing response file.
  std::function<void(const std::string& reason)> unchecked = [](auto&) {};
  // Input::read() sets this: the compiler behind a name such as ftn, as far as the input has shown.
  std::function<Compiler(std::string_view program)> compiler_behind = [](auto) {
    return Compiler{};
  };
};

class Input {
public:
  enum class Kind : uint8_t {
    recorded_build,   // a journal, a build directory that has one, its past, or a bundle
    unrecorded_build, // a CMake build without records; its database is read if it has one
    database,
    log,
    kokkos_install,
    program, // or a shared library
  };

  // "-" is standard input. Fails for what is empty, binary or of no known kind.
  static Result<Input> open(const std::string& name);

  // Passes on what it holds. A log without commands is no failure here.
  Status read(const InputSink& sink);

  // The text of its CMakeCache.txt; empty when it has none.
  std::string cmake_cache() const;
  // The Kokkos that it is, builds or was configured with.
  std::optional<Kokkos> kokkos() const;

  // Whether it has records, but not of the files that are at their paths today.
  bool is_of_elsewhere() const { return records && !records->is_present(); }

  std::string name; // for messages
  Kind kind = Kind::log;
  std::string path;      // absolute; of a recorded build, its journal
  std::string directory; // that it is, or lies in
  std::string cmake_root;
  std::optional<RecordedBuild> records; // of a recorded build, or of a program with a stamp
  std::string spack_log; // of a stage of Spack's, which is read as its records or else as that log

private:
  Status classify_directory();
  Status classify_file(const std::string& given);
  Status read_records(const RecordedBuild& build, const InputSink& sink) const;
  Status read_stage_log(const InputSink& sink) const;
  Status read_build_database(const InputSink& sink) const;

  std::optional<TextStream> m_stream;
};

// How to get a log that shows its commands.
extern const std::string_view k_verbose_advice;

} // namespace flagman
