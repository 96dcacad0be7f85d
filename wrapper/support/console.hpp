// Standard output and standard error.
//
// What flagman prints comes largely from logs and commands, which must not be able to drive the
// terminal. So every function here but pass_on() spells out control characters. Those that print
// text also mask its secrets.
#pragma once

#include "support/error.hpp"

#include <cstdint>

namespace flagman {

enum class Stream : uint8_t { out = 1, error = 2 };
enum class Style : uint8_t { bold, faint, red, green, yellow, cyan };

// `text` with each control character but newline and tab spelled out, as "\x1b" or "\u009b".
std::string visible(std::string_view text);
// `word` as a shell takes it. One that holds a control character becomes $'a\x1bb'.
std::string visible_shell_word(std::string_view word);

bool is_terminal(Stream stream);
// `text` in `style` if the stream is a terminal and NO_COLOR is not set. The result is only good
// for the printing functions below.
std::string styled(Stream stream, Style style, std::string_view text);

// Standard output is buffered until flush_output(), which says whether all of it arrived.
void print(std::string_view text);
// Masks nothing: for JSON and pages, whose values are masked already, and for a shell to run.
void print_verbatim(std::string_view text);
Status flush_output();
void print_to_error(std::string_view text);
// Writes bytes as they are: another program's output, or an archive.
void pass_on(Stream stream, std::string_view bytes);

template <typename... Values>
void print_line(fmt::format_string<Values...> pattern, Values&&... values) {
  print(formatted(pattern, std::forward<Values>(values)...) + "\n");
}

// A count on standard error, if that is a terminal and the work takes long enough to notice.
class Progress {
public:
  explicit Progress(std::string task);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void step();

private:
  std::string m_task;
  bool m_wanted;
  bool m_shown = false;
  size_t m_count = 0;
  double m_next_update;
};

// "flagman: error: MESSAGE" and so on, on standard error.
void report_error(std::string_view message);
void report_warning(std::string_view message);
void report_note(std::string_view message);

} // namespace flagman
