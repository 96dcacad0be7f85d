#include "support/console.hpp"

#include "support/files.hpp"
#include "support/secrets.hpp"
#include "support/system.hpp"

#include <fmt/color.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include <poll.h>
#include <unistd.h>

namespace flagman {
namespace {

void write_to_error(std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(STDERR_FILENO, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(static_cast<size_t>(count));
    } else if (errno == EAGAIN) { // some CI runners hand over a non-blocking pipe
      pollfd writable = {STDERR_FILENO, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

// Stands for the escape character in what styled() returns. No input can hold it, since it differs
// from one run to the next.
const std::string& own_escape() {
  static const std::string mark = "\033" + unique_name();
  return mark;
}

// Only styled()'s escape sequences are left in force.
std::string for_terminal(std::string_view text) {
  if (!has(text, '\033')) {
    return visible(masked(text));
  }
  llvm::SmallVector<llvm::StringRef> pieces;
  llvm::StringRef(text).split(pieces, own_escape());
  Words shown;
  for (const llvm::StringRef piece : pieces) {
    shown.push_back(visible(masked(piece)));
  }
  return join(shown, "\033");
}

void report(Style style, std::string_view kind, std::string_view message) {
  print_to_error(formatted("flagman: {} {}\n", styled(Stream::error, style, kind), message));
}

} // namespace

std::string visible(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const auto* bytes = reinterpret_cast<const llvm::UTF8*>(text.data());
    const llvm::UTF8 first = bytes[0];
    size_t length = 1;
    if (first >= 0x80 && llvm::isLegalUTF8Sequence(bytes, bytes + text.size()) != 0) {
      length = llvm::getNumBytesForUTF8(first);
    }
    // A terminal may obey the C1 controls, 0x80 to 0x9f, both as UTF-8 and as single bytes.
    const bool is_c0 = first < ' ' && first != '\n' && first != '\t';
    if (length == 1 && (is_c0 || (first >= 0x7f && first < 0xa0))) {
      result += formatted("\\x{:02x}", first);
    } else if (length == 2 && first == 0xc2 && bytes[1] < 0xa0) {
      result += formatted("\\u{:04x}", bytes[1]);
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return result;
}

std::string visible_shell_word(std::string_view word) {
  if (visible(word) == word) {
    return shell_quote(word);
  }
  // Byte by byte, since what a shell makes of \u depends on its locale.
  std::string escaped;
  for (const char c : backslash_before("\\'", word)) {
    if (llvm::isPrint(c)) {
      escaped += c;
    } else {
      escaped += formatted("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return formatted("$'{}'", escaped);
}

bool is_terminal(Stream stream) {
  return isatty(static_cast<int>(stream)) == 1;
}

std::string styled(Stream stream, Style style, std::string_view text) {
  if (!variable("NO_COLOR").empty() || variable("TERM") == "dumb" || !is_terminal(stream)) {
    return std::string(text);
  }
  const std::array<fmt::text_style, 6> styles = {
      fmt::emphasis::bold,
      fmt::emphasis::faint,
      fmt::fg(fmt::terminal_color::red) | fmt::emphasis::bold,
      fmt::fg(fmt::terminal_color::green),
      fmt::fg(fmt::terminal_color::yellow) | fmt::emphasis::bold,
      fmt::fg(fmt::terminal_color::cyan)};
  const std::string sample = fmt::format(styles.at(static_cast<size_t>(style)), "{}", '|');
  const std::string marked = replace_all(sample, "\033", own_escape());
  return replace_all(marked, "|", masked(text));
}

void print(std::string_view text) {
  pass_on(Stream::out, for_terminal(text));
}

void print_verbatim(std::string_view text) {
  pass_on(Stream::out, visible(text));
}

Status flush_output() {
  const bool lost = std::fflush(stdout) != 0 || std::ferror(stdout) != 0;
  return lost ? fail_errno("write", "standard output") : success();
}

void print_to_error(std::string_view text) {
  pass_on(Stream::error, for_terminal(text));
}

void pass_on(Stream stream, std::string_view bytes) {
  if (stream == Stream::error) {
    write_to_error(bytes);
    return;
  }
  // A failure sticks to the stream, where flush_output() finds it.
  static_cast<void>(std::fwrite(bytes.data(), 1, bytes.size(), stdout));
}

Progress::Progress(std::string task)
    : m_task(std::move(task)), m_wanted(is_terminal(Stream::error)), m_next_update(now() + 0.3) {}

Progress::~Progress() {
  write_to_error(m_shown ? "\r\033[K" : "");
}

void Progress::step() {
  if (++m_count % 64 == 0 && m_wanted && now() >= m_next_update) {
    write_to_error(formatted("\rflagman: {}: {}\033[K", for_terminal(m_task), m_count));
    m_shown = true;
    m_next_update = now() + 0.1;
  }
}

void report_error(std::string_view message) {
  report(Style::red, "error:", message);
}

void report_warning(std::string_view message) {
  report(Style::yellow, "warning:", message);
}

void report_note(std::string_view message) {
  report(Style::cyan, "note:", message);
}

} // namespace flagman
