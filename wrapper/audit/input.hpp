// What a user hands to audit or diff. Whatever it is, its commands come out as records.
#pragma once

#include "command/front.hpp"
#include "record/journal.hpp"

namespace flagman {

struct Input {
  enum class Kind : uint8_t {
    recorded_build,   // a journal, or a build directory that has one
    unrecorded_build, // a CMake build directory without records; its database is read if it has one
    database,
    log,
    kokkos_install,
    executable, // or a shared library
  };

  std::string name; // as the user wrote it; "-" is standard input
  Kind kind = Kind::log;
  std::string path;       // absolute
  std::string cmake_root; // the directory of its CMakeCache.txt, if it has one
};

// One compile or link. The record's step, output, sources and language are filled in.
struct FoundCommand {
  Record& record;                     // its memory is reused for the next
  std::string_view file;              // where it was read
  size_t line = 0;                    // 0 when that has no meaning
  std::optional<KokkosLaunch> kokkos; // set when Kokkos's launcher stood in front
};

// Any of these may be empty.
struct InputSink {
  std::function<Status(FoundCommand& found)> command;
  // Each line of a log that holds no command, without colour codes and time stamps.
  std::function<void(std::string_view text, size_t line)> other_line;
  // A sentence on something that could not be read, such as a missing response file.
  std::function<void(std::string reason)> unchecked;
};

// Says what `name` is, and passes on what it holds. A log without commands is no failure here.
// `begin` is called once the kind is known, and before anything reaches the sink.
Result<Input> read_input(const std::string& name, const std::function<Status(const Input&)>& begin,
                         const InputSink& sink);

} // namespace flagman
