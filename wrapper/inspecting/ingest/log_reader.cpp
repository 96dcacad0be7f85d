#include "inspecting/ingest/log_reader.hpp"

#include "inspecting/ingest/command_reader.hpp"
#include "inspecting/ingest/fortran_steps.hpp"
#include "inspecting/ingest/log_lines.hpp"
#include "inspecting/ingest/shell_line.hpp"
#include "planning/cmake/cmake.hpp"
#include "state/footprint.hpp"
#include "state/spack_stage.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <unordered_set>

namespace flagman {
namespace {

// Lines that are nearly empty would take long to reach the limit in bytes.
constexpr size_t k_max_continuations = 100'000;

bool is_assignment(llvm::StringRef word) {
  const llvm::StringRef name = word.take_while(is_word_character);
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

// make quotes with `', '' or typographic marks, depending on its age and the locale.
std::string_view unquoted(llvm::StringRef text) {
  text = text.trim();
  for (const char* mark : {"`", "'", "\"", "‘", "’"}) {
    text.consume_front(mark);
    text.consume_back(mark);
  }
  return {text.data(), text.size()};
}

// Follows the directories that make and Ninja say they enter and leave.
class LogDirectories {
public:
  // The build may have started in any of `starts`, most likely in the last.
  explicit LogDirectories(Words starts) : m_open(std::move(starts)), m_starts(m_open.size()) {}

  // False when the line says nothing of directories.
  bool take(std::string_view line) {
    const llvm::StringRef text = line;
    const llvm::StringRef entered = text.split(": Entering directory ").second;
    const llvm::StringRef left = text.split(": Leaving directory ").second;
    const llvm::StringRef changed = text.split("Change Dir: ").second; // cmake --build --verbose
    if (!entered.empty() || !changed.empty()) {
      // Ninja repeats the relative path that it was given.
      const std::string_view path = unquoted(entered.empty() ? changed : entered);
      const std::string from_here = absolute_path(m_open.front(), path);
      m_open.push_back(is_directory(from_here) ? from_here
                                               : absolute_path(m_open[m_starts - 1], path));
    } else if (!left.empty()) {
      const auto open = std::find(m_open.rbegin(), m_open.rend() - static_cast<ptrdiff_t>(m_starts),
                                  unquoted(left));
      if (open != m_open.rend() - static_cast<ptrdiff_t>(m_starts)) {
        m_open.erase(open.base() - 1);
      }
    }
    // A log that was cut out of a longer one may enter directories without end.
    if (m_open.size() > 256) {
      m_open.erase(m_open.begin() + static_cast<ptrdiff_t>(m_starts));
    }
    return !entered.empty() || !left.empty() || !changed.empty();
  }

  // CMake's link script runs in `directory`, but prints its commands without a cd.
  void note_link_script(std::string_view script, const std::string& directory) {
    m_by_target[std::string(cmake_target_in(script))] = directory;
  }

  // Under a parallel make several are open at once. The newest that has the command's files wins,
  // or else the newest of all.
  std::string directory_of(const Words& command) const {
    if (!m_by_target.empty() && !has(command, "-c")) {
      for (const std::string& word : command) {
        const auto known = m_by_target.find(cmake_target_in(word));
        if (word.starts_with("CMakeFiles/") && known != m_by_target.end()) {
          return known->second;
        }
      }
    }
    const std::string* best = &newest();
    size_t most = 0;
    for (const std::string& open : llvm::reverse(m_open)) {
      if (const size_t count = files_present(command, open); count > most) {
        most = count;
        best = &open;
      }
    }
    return *best;
  }

  const std::string& newest() const { return m_open.back(); }

  // An object still shows where its link ran after `make clean` has removed it.
  void note_outputs(const Record& record) {
    for (const std::string& path : outputs_of(record)) {
      m_outputs.insert(hash_of(path));
    }
  }

private:
  // How many of the command's relative files are in `directory`. The first few settle it.
  size_t files_present(const Words& command, const std::string& directory) const {
    const bool compiles = has(command, "-c"); // and so may have another directory's output
    size_t tried = 0;
    return static_cast<size_t>(
        std::count_if(command.begin() + 1, command.end(), [&](const std::string& word) {
          return !word.starts_with('-') && !word.starts_with('/') && ++tried <= 8 &&
                 (is_regular_file(join_path(directory, word)) ||
                  (!compiles && m_outputs.contains(hash_of(absolute_path(directory, word)))));
        }));
  }

  std::unordered_set<uint64_t> m_outputs;
  Words m_open;
  size_t m_starts;
  std::map<std::string, std::string, std::less<>> m_by_target;
};

// Whether `flagman spack` stands behind it. Spack has an MPI wrapper start Spack's own.
bool is_led_by_spack(std::string_view program) {
  const Driver* driver = find_driver(program);
  return !contains(program, "/") || is_spack_wrapper(program) || contains(program, "/.flagman/") ||
         (driver != nullptr && driver->is_mpi_wrapper());
}

class LogReader {
public:
  LogReader(std::string name, Words directories, const InputSink& sink)
      : m_name(std::move(name)), m_sink(sink), m_directories(std::move(directories)),
        m_joiner([this](const Record& record) {
          const auto& take =
              record.step == Step::preprocess ? m_sink.preprocessing : m_sink.command;
          return take({record, m_prefix, m_pending_since});
        }),
        m_lines(std::bind_front(&LogReader::take_whole_line, this)) {}

  Status take(std::string_view line) {
    if (++m_lines_read == 1) {
      line = without_bom(line);
    }
    return m_lines.take(as_plain_text(llvm::StringRef(line).rtrim('\r')), m_lines_read);
  }

  Status finish() {
    TRY_STATUS(m_lines.finish());
    // Editors and clipboards drop the last newline, so only a backslash shows that more was to
    // come.
    if (!m_pending.empty()) {
      m_sink.unchecked(
          formatted("{} ends in the middle of line {}, so it may be truncated", m_name, m_line));
    }
    TRY_STATUS(m_pending.empty() ? success() : take_piece(""));
    return m_joiner.finish();
  }

private:
  Status take_whole_line(std::string_view line, size_t number) {
    m_line = number;
    if (std::optional<SpackAnnouncement> announced = SpackAnnouncement::in(line)) {
      m_spack_spec = std::move(announced->spec);
    }
    // A terminal's status line is rewritten after a carriage return.
    for (llvm::StringRef rest = llvm::StringRef(line).rtrim('\r');;
         rest = rest.split('\r').second) {
      TRY_STATUS(take_piece(without_time_stamp(rest.split('\r').first)));
      if (!rest.contains('\r')) {
        return success();
      }
    }
  }

  Status take_piece(std::string_view piece) {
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

  // This and the next say whether it found a command.
  Result<bool> read_line(std::string_view text, std::string directory, int nesting) {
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

  Result<bool> read_simple_command(SimpleCommand command, const std::string& directory,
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
    if (const auto script = std::ranges::find(words, "cmake_link_script");
        words.end() - script > 1) {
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
    if (!m_spack_spec.empty()) {
      record.environment.emplace(k_spack_spec_variable, m_spack_spec);
    }
    std::optional<LauncherPrefix> prefix = read_command(record, false, m_sink);
    if (!prefix) {
      return false;
    }
    if (!command.unexpanded.empty()) {
      m_sink.unchecked(
          formatted("{} is not expanded, since nothing in a log is run", command.unexpanded));
    }
    m_directories.note_outputs(record);
    m_prefix = std::move(*prefix);
    m_prefix.has_flagman =
        m_prefix.has_flagman || (!m_spack_spec.empty() && is_led_by_spack(record.asked.front()));
    const bool is_repeat = !m_seen.insert(hash_of(record.key())).second && m_after_failure;
    TRY_STATUS(is_repeat ? success() : m_joiner.take(record));
    return true;
  }

  std::string m_name;
  const InputSink& m_sink;
  LogDirectories m_directories;
  FortranStepJoiner m_joiner;
  LauncherPrefix m_prefix; // of the command that is being passed on
  LineJoiner m_lines;
  std::string m_spack_spec; // of the package that `flagman spack` is building
  size_t m_lines_read = 0;
  size_t m_line = 0;     // where the line that is being taken apart starts
  std::string m_pending; // lines that ended in a backslash
  size_t m_pending_since = 0;
  size_t m_continuations = 0;
  std::unordered_set<uint64_t> m_seen;
  bool m_after_failure = false; // Ninja is about to repeat a command
};

} // namespace

Status read_log(llvm::function_ref<Status(LineSink take)> each_line, std::string name,
                Words directories, const InputSink& sink) {
  LogReader reader(std::move(name), std::move(directories), sink);
  TRY_STATUS(each_line([&](std::string_view line) { return reader.take(line); }));
  return reader.finish();
}

} // namespace flagman
