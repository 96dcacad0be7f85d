// What CI systems, job launchers, shells and build tools do to a line.
#pragma once

#include "support/error.hpp"

#include <deque>
#include <functional>

namespace flagman {

// "2026-01-02T03:04:05Z", "[03:04:05]", "Jan  2 03:04:05", Docker's "#7 1.234" and their like.
std::string_view without_time_stamp(std::string_view line);

// What says who printed or quoted a line: "[node:123]", mpirun's "[1,0]<stderr>:", Spack's ">>
// 123", Markdown's ">", Python's b'...' and their like.
std::string_view without_tags(std::string_view line);

// Those, and what stands in front of a command: a prompt, "libtool: link:", a shell's "+".
std::string_view without_labels(std::string_view line);

// Without colours, and with a plain space for each no-break space that a browser has put in.
std::string as_plain_text(std::string_view line);

// Joins the pieces of lines that GitLab or Spack has cut up.
//
//   2026-01-02T03:04:05.123456Z 01O nvcc -arch=sm           >> 12    ld: cannot fi
//   2026-01-02T03:04:05.123999Z 01O+_70 -c k.cu                      nd -lfoo
class LineJoiner {
public:
  // Gets each whole line, with the number of its first piece.
  using Sink = std::function<Status(std::string_view line, size_t number)>;

  explicit LineJoiner(Sink sink) : m_sink(std::move(sink)) {}

  Status take(std::string_view line, size_t number);
  Status finish();

private:
  struct Held {
    std::string text;
    size_t number = 0;
    std::string stream;     // GitLab's name for it, such as 01O
    size_t fold_column = 0; // where Spack goes on in the next line; 0 if it does not
    bool is_whole = false;
  };

  Status take_from_gitlab(std::string_view line, size_t number, size_t stream_column);
  Status pass_on_whole_lines();

  Sink m_sink;
  std::deque<Held> m_held;
};

} // namespace flagman
