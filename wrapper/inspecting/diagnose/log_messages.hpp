// Cuts what a build printed into messages, so that those of parallel jobs can be told apart.
#pragma once

#include "support/text.hpp"

#include <deque>

namespace flagman {

struct LogMessage {
  enum class Speaker : uint8_t {
    compiler, // about a place in a file
    tool,     // a driver, an assembler or their like, under its own name
    linker,
    unknown,
  };

  Speaker speaker = Speaker::unknown;
  size_t line = 0;    // of the log, where it starts
  std::string source; // in whose compile it arose, as it is spelled there; may be empty
  std::string text;   // whole lines, with the source that they echo
  bool is_claimed = false;

  // The files, programs and options that it may be about.
  Words names() const;
  // Whether it is the driver's word that its linker has failed.
  bool ends_link() const {
    return text.starts_with("collect2") || contains(text, "linker command failed");
  }
};

// Keeps the newest, up to a bound in bytes.
class LogMessages {
public:
  void take(std::string_view line, size_t number);
  // The next line belongs to none that came before.
  void close() { m_is_open = false; }

  // Those that start between two lines of the log, in its order.
  std::vector<LogMessage*> between(size_t first, size_t last);

private:
  bool goes_on_with(std::string_view text) const;
  void start(std::string_view text, size_t number);
  void take_source(std::string_view text);

  std::deque<LogMessage> m_messages;
  size_t m_bytes = 0;
  bool m_is_open = false;
};

} // namespace flagman
