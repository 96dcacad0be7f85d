#include "inspecting/diagnose/log_messages.hpp"

#include "inspecting/diagnose/output_lines.hpp"
#include "inspecting/ingest/log_lines.hpp"
#include "planning/command/drivers.hpp"
#include "planning/command/summary.hpp"
#include "support/paths.hpp"
#include "support/secrets.hpp"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace flagman {
namespace {

using Speaker = LogMessage::Speaker;

constexpr size_t k_max_bytes = 32 << 20;
constexpr size_t k_max_line_size = 4000;

constexpr std::string_view k_linkers = "ld ld.* *-ld *-ld.* lld mold collect2 nvlink";
constexpr std::string_view k_tools = "cc1 cc1plus f951 lto1 lto-wrapper as *-as cicc ptxas "
                                     "fatbinary flagman <command-line> <command";
constexpr std::string_view k_include = "In file included from ";
constexpr std::string_view k_nvcc_count = " detected in the compilation of ";

std::string_view first_word(std::string_view text) {
  return text.substr(0, text.find_first_of(" :"));
}

// The file of "FILE:LINE: ...", of "FILE: In function ..." or of a link in a chain of includes.
std::string file_in(std::string_view text) {
  llvm::StringRef rest = trim(text);
  if (rest.consume_front(k_include) || rest.consume_front("from ")) {
    rest = rest.rtrim(',');
  }
  if (const std::optional<SourceLine> place = place_in_message(rest)) {
    return place->file;
  }
  const auto [file, words] = rest.split(": ");
  const bool is_heading = any_glob_matches("In At Assembler", first_word(words));
  return is_heading && !extension(file).empty() ? file.str() : "";
}

Speaker speaker_of(std::string_view text) {
  const std::string_view program = file_name(first_word(text));
  if (any_glob_matches(k_linkers, program) || contains(text, "undefined reference to") ||
      contains(text, ":(.") || contains(text, ".o: In function") ||
      contains(text, "linker command failed")) {
    return Speaker::linker;
  }
  if (!file_in(text).empty()) {
    return Speaker::compiler;
  }
  const bool is_tool = any_glob_matches(k_tools, program) || find_driver(program) != nullptr;
  return is_tool ? Speaker::tool : Speaker::unknown;
}

// Clang and nvcc end a compile by counting its messages.
bool has_count(std::string_view text) {
  return contains(text, " generated.") || contains(text, " generated when compiling for ") ||
         contains(text, k_nvcc_count);
}

// What compilers print below a message without indenting it.
bool is_sequel(std::string_view text) {
  return listed("Error Warning Fatal Note Remark compilation Please See >>>", first_word(text)) ||
         has_count(text);
}

} // namespace

Words LogMessage::names() const {
  Words all;
  std::string plain;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view next = take_line(rest);
    if (!has_source_gutter(next)) {
      normalize(next, plain);
      append(all, split(plain, " :;()[]'\""));
    }
  }
  return all;
}

void LogMessages::take(std::string_view line, size_t number) {
  const std::string_view untagged = without_tags(line);
  // A tag takes the indentation with it.
  std::string text(trim(untagged) == trim(line) ? line : untagged);
  if (text.size() > k_max_line_size) {
    text = masked(text).substr(0, k_max_line_size) + "...";
  }
  // Source without a gutter is known only by the marks below it.
  if (is_marker_line(text) && m_is_open && m_messages.size() > 1 &&
      m_messages.back().speaker == Speaker::unknown) {
    const std::string echo = std::move(m_messages.back().text);
    m_messages.pop_back();
    m_bytes -= sizeof(LogMessage);
    m_messages.back().text += echo;
  }
  if (!goes_on_with(text)) {
    start(text, number);
  }
  m_messages.back().text.append(text).push_back('\n');
  if (m_messages.back().speaker == Speaker::compiler) {
    take_source(text);
  }
  m_bytes += text.size() + 1;
  while (m_bytes > k_max_bytes && !m_messages.empty()) {
    m_bytes -= sizeof(LogMessage) + m_messages.front().text.size();
    m_messages.pop_front();
  }
}

bool LogMessages::goes_on_with(std::string_view text) const {
  if (!m_is_open || m_messages.empty()) {
    return false;
  }
  const LogMessage& last = m_messages.back();
  if (trim(text).empty() || text.starts_with(' ') || text.starts_with('\t') ||
      is_marker_line(text)) {
    return true;
  }
  if (last.speaker == Speaker::linker && last.text.ends_with(":\n")) {
    return speaker_of(text) == Speaker::linker;
  }
  return last.speaker != Speaker::unknown && is_sequel(text);
}

void LogMessages::start(std::string_view text, size_t number) {
  LogMessage message = {.speaker = speaker_of(text), .line = number};
  // A message about a header follows the chain of includes that names its source.
  if (message.speaker == Speaker::compiler && m_is_open && !m_messages.empty() &&
      !text.starts_with(k_include) && !has_count(m_messages.back().text)) {
    message.source = m_messages.back().source;
  }
  m_messages.push_back(std::move(message));
  m_bytes += sizeof(LogMessage);
  m_is_open = true;
}

void LogMessages::take_source(std::string_view text) {
  if (std::string file = file_in(text); is_compiled_source(file)) {
    m_messages.back().source = std::move(file);
  }
  // nvcc names the source of a header's errors only at its end.
  const llvm::StringRef named = llvm::StringRef(text).split(k_nvcc_count).second.trim("\".");
  if (!is_compiled_source(named)) {
    return;
  }
  m_messages.back().source = named;
  for (LogMessage& above : llvm::drop_begin(llvm::reverse(m_messages))) {
    if (above.speaker != Speaker::compiler || !above.source.empty()) {
      break;
    }
    above.source = named;
  }
}

std::vector<LogMessage*> LogMessages::between(size_t first, size_t last) {
  std::vector<LogMessage*> found;
  for (auto message = std::ranges::lower_bound(m_messages, first, {}, &LogMessage::line);
       message != m_messages.end() && message->line <= last; ++message) {
    found.push_back(&*message);
  }
  return found;
}

} // namespace flagman
