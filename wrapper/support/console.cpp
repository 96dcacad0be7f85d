#include "support/console.hpp"

#include "support/system.hpp"

#include <fmt/color.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include <poll.h>
#include <unistd.h>

namespace flagman {
namespace {

void report(Style style, std::string_view kind, std::string_view message) {
  print_to_error(formatted("flagman: {} {}\n", styled(Stream::error, style, kind), message));
}

} // namespace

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
  return fmt::format(styles.at(static_cast<size_t>(style)), "{}", text);
}

void print(std::string_view text) {
  // A failure sticks to the stream, where flush_output() finds it.
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
}

Status flush_output() {
  const bool lost = std::fflush(stdout) != 0 || std::ferror(stdout) != 0;
  return lost ? fail_errno("write", "standard output") : success();
}

void print_to_error(std::string_view text) {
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

Progress::Progress(std::string task)
    : m_task(std::move(task)), m_wanted(is_terminal(Stream::error)), m_next_update(now() + 0.3) {}

Progress::~Progress() {
  print_to_error(m_shown ? "\r\033[K" : "");
}

void Progress::step() {
  if (++m_count % 64 == 0 && m_wanted && now() >= m_next_update) {
    print_to_error(formatted("\rflagman: {}: {}\033[K", m_task, m_count));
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
