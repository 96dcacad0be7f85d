#include "inspecting/ingest/database_reader.hpp"

#include "inspecting/ingest/command_reader.hpp"
#include "inspecting/ingest/log_lines.hpp"
#include "planning/command/quoting.hpp"
#include "planning/command/response_files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <unordered_map>

namespace flagman {
namespace {

// Where a line starts with "[" and then "{" or the end of the array, unlike "[ 10%] Building".
size_t start_of_array(std::string_view text) {
  constexpr int max_banner_lines = 50;
  std::string_view rest = without_bom(text);
  for (int line = 0; line < max_banner_lines && !rest.empty(); ++line, take_line(rest)) {
    llvm::StringRef opening = llvm::StringRef(rest).ltrim();
    if (opening.consume_front("[")) {
      const std::string_view inside = opening.ltrim();
      const bool is_whole_file = line == 0 && (inside.empty() || trim(inside) == "]");
      if (is_whole_file ||
          (inside.starts_with('{') &&
           (line == 0 || contains(inside.substr(0, 64 * 1024), R"("directory")")))) {
        return text.size() - rest.size();
      }
    }
  }
  return std::string_view::npos;
}

std::string without_decoration(std::string_view text) {
  std::string plain;
  for (text = without_bom(text); !text.empty();) {
    plain.append(without_time_stamp(without_colours(take_line(text)))).push_back('\n');
  }
  return plain;
}

class EntryReader {
public:
  EntryReader(std::string_view directory, const InputSink& sink)
      : m_directory(directory), m_sink(sink) {}

  Status read(JsonReader& json) {
    bool has_words = false;
    m_file.clear();
    m_record.directory.clear();
    json.object([&](std::string_view key) {
      if (key == "arguments") {
        json.read(m_record.asked);
        has_words = true;
      } else if (key == "command" && !has_words) {
        json.read(m_command);
        split_shell_words(m_command, m_record.asked);
        has_words = true;
      } else if (key == "directory") {
        json.read(m_record.directory);
      } else if (key == "file") {
        json.read(m_file);
      } else {
        json.skip();
      }
    });
    if (!has_words || m_record.asked.empty()) {
      json.stop(R"(an entry has neither "command" nor "arguments")");
    }
    if (!json.ok()) {
      return success();
    }
    if (!m_record.directory.starts_with('/')) {
      m_record.directory = absolute_path(m_directory, m_record.directory);
    }
    return m_sink.command({m_record, describe_entry()});
  }

private:
  // What one entry has shown about its whole family.
  struct Known {
    LauncherPrefix prefix;
    Step step;
    std::string language;
    Compiler compiler;
  };

  const LauncherPrefix& describe_entry() {
    Words& words = m_record.asked;
    const uint64_t family = family_of(words, m_file, [](std::string_view word) {
      // These have no bearing on the step or on the files.
      const bool is_setting = word.starts_with("-f") && contains(word, "=");
      return word.size() > 2 && (word.starts_with("-D") || word.starts_with("-I") || is_setting);
    });
    const auto option = std::find(words.rbegin(), words.rend(), "-o");
    const bool is_simple =
        option != words.rend() && option != words.rbegin() && !names_response_file(words);
    if (const auto known = m_known.find(family); is_simple && known != m_known.end()) {
      m_record.output = *(option - 1);
      m_record.sources.resize(1);
      m_record.sources.front() = m_file;
      m_record.step = known->second.step;
      m_record.language = known->second.language;
      m_record.toolchain.compiler = known->second.compiler;
      const size_t launchers = std::min(known->second.prefix.length, words.size() - 1);
      words.erase(words.begin(), words.begin() + static_cast<ptrdiff_t>(launchers));
      return known->second.prefix;
    }
    m_prefix = read_command(m_record, true, m_sink).value_or(LauncherPrefix{});
    if (m_record.sources.empty() && m_record.step != Step::compile && !m_file.empty() &&
        !listed(".o .a .so", extension(m_file))) {
      m_record.step = Step::compile; // its source is in a response file that is gone
      m_record.sources = {m_file};
    }
    if (is_simple && m_record.sources.size() == 1 &&
        file_name(m_record.sources.front()) == file_name(m_file)) {
      m_record.sources.front() = m_file;
      m_known[family] = {m_prefix, m_record.step, m_record.language, m_record.toolchain.compiler};
    }
    return m_prefix;
  }

  std::string_view m_directory;
  const InputSink& m_sink;
  Record m_record;
  std::string m_file;
  std::string m_command;
  LauncherPrefix m_prefix;
  std::unordered_map<uint64_t, Known> m_known;
};

} // namespace

bool looks_like_database(std::string_view head) {
  return start_of_array(without_decoration(head)) != std::string_view::npos;
}

Status read_database(std::string_view text, std::string_view name, std::string_view directory,
                     const InputSink& sink) {
  std::string plain;
  if (start_of_array(text) == std::string_view::npos || has(text.substr(0, 4096), '\033')) {
    text = plain = without_decoration(text);
  }
  const size_t start = start_of_array(text);
  if (start == std::string_view::npos) {
    return fail("{} is {}", name, trim(text).empty() ? "empty" : "not a compilation database");
  }

  JsonReader json(text.substr(start));
  EntryReader entries(directory, sink);
  std::optional<Failure> failure;
  size_t count = 0;
  do { // several databases may have been joined with cat
    json.array([&] {
      ++count;
      if (Status status = entries.read(json)) {
        failure = take_failure(std::move(status));
        json.stop("stopped");
      }
    });
  } while (json.peek() == '[');
  if (failure) {
    return fail_with(failure->exit_status, failure->message);
  }
  if (!json.ok()) {
    const std::string_view before = text.substr(0, start + json.offset());
    return fail("{}:{}: the compilation database is {}: {}", name,
                std::ranges::count(before, '\n') + 1,
                trim(text.substr(before.size())).empty() ? "truncated" : "damaged", json.problem());
  }
  return count > 0 ? success() : fail("{} is an empty compilation database", name);
}

} // namespace flagman
