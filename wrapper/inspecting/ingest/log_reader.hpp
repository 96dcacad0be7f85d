// Finds the compiles and links in the text that a build printed. Nothing in it is ever run.
#pragma once

#include "inspecting/ingest/fortran_steps.hpp"
#include "inspecting/ingest/input.hpp"
#include "inspecting/ingest/log_directories.hpp"
#include "inspecting/ingest/log_lines.hpp"
#include "inspecting/ingest/shell_line.hpp"

#include <unordered_set>

namespace flagman {

class LogReader {
public:
  // The build may have started in any of `directories`.
  LogReader(std::string name, Words directories, const InputSink& sink);

  // One line as it stands in the file.
  Status take(std::string_view line);
  Status finish();

private:
  Status take_whole_line(std::string_view line, size_t number);
  Status take_piece(std::string_view piece);
  // Each of these says whether it found a command.
  Result<bool> read_line(std::string_view text, std::string directory, int nesting);
  Result<bool> read_simple_command(SimpleCommand command, const std::string& directory,
                                   int nesting);

  std::string m_name;
  const InputSink& m_sink;
  LogDirectories m_directories;
  FortranStepJoiner m_joiner;
  LauncherPrefix m_prefix; // of the command that is being passed on
  LineJoiner m_lines;
  size_t m_lines_read = 0;
  size_t m_line = 0;     // where the line that is being taken apart starts
  std::string m_pending; // lines that ended in a backslash
  size_t m_pending_since = 0;
  size_t m_continuations = 0;
  std::unordered_set<uint64_t> m_seen;
  bool m_after_failure = false; // Ninja is about to repeat a command
};

} // namespace flagman
