#include "inspecting/ingest/log_reader.hpp"

#include "inspecting/ingest/command_reader.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

// Lines that are nearly empty would take long to reach the limit in bytes.
constexpr size_t k_max_continuations = 100'000;

bool is_assignment(llvm::StringRef word) {
  const llvm::StringRef name = word.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  return !name.empty() && word.substr(name.size(), 1) == "=";
}

bool is_shell(std::string_view program) {
  return listed("sh bash dash", file_name(program));
}

// How many words at the start of a command only lead up to the program that does the work.
size_t lead_in(std::span<const std::string> words) {
  const std::string_view name = file_name(words[0]);
  const auto after = [&](std::string_view mark) {
    const auto found = std::ranges::find_if(words, [&](const std::string& word) {
      return word.starts_with(mark) && (mark != "--" || word == mark);
    });
    return static_cast<size_t>(std::min(found + 1, words.end()) - words.begin());
  };
  if (is_assignment(words[0]) || listed("if then else do { ! exec time env", name) ||
      (is_shell(name) && words.size() > 1 && words[1] != "-c")) {
    return 1;
  }
  if ((name == "ctest" && has(words, "--launch")) ||
      (name == "cmake" && has(words, "__run_co_compile"))) {
    return after("--");
  }
  if (name == "cmake" && words.size() > 2 && words[1] == "-E" && listed("env time", words[2])) {
    return 3;
  }
  if (name.ends_with("libtool")) {
    // It goes on to print the commands that it really runs, unless it is told not to.
    return has(words, "--silent") || has(words, "--quiet") ? after("--mode=") : words.size();
  }
  return 0;
}

// Automake prints "CC a.lo" in place of the compile. Cray's CC would have to be told an output.
bool is_quiet_rule(std::span<const std::string> words) {
  return listed("CC CXX FC F77", words.front()) && words.size() <= 3 &&
         !words[1].starts_with('-') && listed(".o .lo .obj", extension(words.back()));
}

// Far quicker than taking apart the many lines that cannot be commands.
bool may_hold_command(std::string_view text) {
  return contains(text, " -") || contains(text, "\t-") || contains(text, "'-") ||
         contains(text, "\"-") || contains(text, ".o") || contains(text, " @") ||
         find_driver(trim(text).substr(0, trim(text).find(' '))) != nullptr;
}

} // namespace

LogReader::LogReader(std::string name, Words directories, const InputSink& sink)
    : m_name(std::move(name)), m_sink(sink), m_directories(std::move(directories)),
      m_joiner([this](const Record& record) {
        return record.step == Step::preprocess
                   ? success()
                   : m_sink.command({record, m_prefix, m_pending_since});
      }),
      m_lines(std::bind_front(&LogReader::take_whole_line, this)) {}

Status LogReader::take(std::string_view line) {
  if (++m_lines_read == 1) {
    line = without_bom(line);
  }
  return m_lines.take(as_plain_text(llvm::StringRef(line).rtrim('\r')), m_lines_read);
}

Status LogReader::take_whole_line(std::string_view line, size_t number) {
  m_line = number;
  // A terminal's status line is rewritten after a carriage return.
  for (llvm::StringRef rest = llvm::StringRef(line).rtrim('\r');; rest = rest.split('\r').second) {
    TRY_STATUS(take_piece(without_time_stamp(rest.split('\r').first)));
    if (!rest.contains('\r')) {
      return success();
    }
  }
}

Status LogReader::take_piece(std::string_view piece) {
  if (m_directories.take(piece)) {
    return success(); // it may have fallen between the lines of another job's command
  }
  m_pending_since = m_pending.empty() ? m_line : m_pending_since;
  const std::string_view text = llvm::StringRef(piece).rtrim();
  m_pending += m_pending.empty() ? without_labels(text) : text;
  if (m_pending.size() > k_max_line_bytes) {
    return fail("{}:{}: the line is longer than the limit of {} MiB", m_name, m_pending_since,
                k_max_line_bytes / k_mebibyte);
  }
  if (text.ends_with('\\') && !m_pending.empty()) {
    if (++m_continuations > k_max_continuations) {
      return fail("{}:{}: the line is continued more often than the limit of {} times", m_name,
                  m_pending_since, k_max_continuations);
    }
    m_pending.back() = ' ';
    return m_sink.other_line(text, m_line);
  }

  const std::string whole = std::exchange(m_pending, {});
  m_continuations = 0;
  bool found = false;
  if (may_hold_command(whole) && !trim(whole).starts_with('#') &&
      !trim(text).starts_with("FAILED: ")) {
    found = TRY(read_line(whole, "", 0));
    // In a parallel build a command can land behind another job's unfinished line.
    if (const size_t start = whole.find("cd /", 1);
        !found && start != std::string::npos && contains(whole.substr(start), " && ")) {
      found = TRY(read_line(whole.substr(start), "", 0));
    }
  }
  m_after_failure = trim(text).starts_with("FAILED: ");
  return found ? success() : m_sink.other_line(text, m_line);
}

Result<bool> LogReader::read_line(std::string_view text, std::string directory, int nesting) {
  bool found = false;
  Words directories = {std::move(directory)}; // one for each open parenthesis
  for (SimpleCommand& command : split_shell_line(text)) {
    directories.resize(static_cast<size_t>(std::min(command.depth, 16)) + 1,
                       std::string(directories.back()));
    if (command.words.front() == "cd" && command.words.size() > 1) {
      const std::string& from =
          directories.back().empty() ? m_directories.newest() : directories.back();
      directories.back() = absolute_path(from, command.words.back());
    } else {
      found = TRY(read_simple_command(std::move(command), directories.back(), nesting)) || found;
    }
  }
  return found;
}

Result<bool> LogReader::read_simple_command(SimpleCommand command, const std::string& directory,
                                            int nesting) {
  Record record;
  std::span<const std::string> words = command.words;
  for (size_t skipped = 0; !words.empty() && (skipped = lead_in(words)) > 0;
       words = words.subspan(skipped)) {
    if (is_assignment(words[0])) {
      const auto [name, value] = llvm::StringRef(words[0]).split('=');
      record.environment[name.str()] = value;
    }
  }
  if (words.size() < 2 || is_quiet_rule(words)) {
    return false;
  }
  if (is_shell(words[0])) {
    return words.size() > 2 && nesting < 4 ? read_line(words[2], directory, nesting + 1) : false;
  }
  if (const auto script = std::ranges::find(words, "cmake_link_script"); words.end() - script > 1) {
    m_directories.note_link_script(script[1],
                                   directory.empty() ? m_directories.newest() : directory);
    return false;
  }
  record.asked.assign(words.begin(), words.end());
  record.spellings = std::move(command.spellings);
  const auto find_directory = [&] {
    return directory.empty() ? m_directories.directory_of(record.asked) : directory;
  };

  const auto archive =
      std::ranges::find_if(words, [](const std::string& word) { return word.ends_with(".a"); });
  if (archive != words.end() && archive - words.begin() >= 2 && is_build_tool(archive[-2]) &&
      contains(file_name(archive[-2]), "ar")) {
    Words paths(archive, words.end());
    std::ranges::transform(
        paths, paths.begin(),
        [here = find_directory()](const std::string& path) { return absolute_path(here, path); });
    m_sink.archive(paths.front(), {paths.begin() + 1, paths.end()});
    return false;
  }

  record.directory = find_directory();
  std::optional<LauncherPrefix> prefix = read_command(record, false, m_sink);
  if (!prefix) {
    return false;
  }
  if (!command.unexpanded.empty()) {
    m_sink.unchecked(
        formatted("{} is not expanded, since nothing in a log is run", command.unexpanded));
  }
  m_prefix = std::move(*prefix);
  const bool is_repeat = !m_seen.insert(hash_of(record.key())).second && m_after_failure;
  TRY_STATUS(is_repeat ? success() : m_joiner.take(record));
  return true;
}

Status LogReader::finish() {
  TRY_STATUS(m_lines.finish());
  // Editors and clipboards drop the last newline, so only a backslash shows that more was to come.
  if (!m_pending.empty()) {
    m_sink.unchecked(
        formatted("{} ends in the middle of line {}, so it may be truncated", m_name, m_line));
  }
  TRY_STATUS(m_pending.empty() ? success() : take_piece(""));
  return m_joiner.finish();
}

} // namespace flagman
