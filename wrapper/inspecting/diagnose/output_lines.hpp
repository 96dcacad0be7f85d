// The shapes that compilers give to the lines of a message.
#pragma once

#include "support/text.hpp"

namespace flagman {

// The line as signatures see it: with ' and " for every kind of quote, one space for any run of
// blanks, and without the middle of a very long one. `plain` is overwritten.
void normalize(std::string_view line, std::string& plain);

// GCC's "  12 | int x;" and "     |     ^".
bool has_source_gutter(std::string_view line);
// "   ^~~~", "------^" or gfortran's "     1", which stand below a line of source.
bool is_marker_line(std::string_view line);
// `output` without the source that compilers echo in it.
std::string without_echoed_source(std::string_view output);

struct SourceLine {
  std::string file;
  size_t line = 0;
};

// What "FILE:LINE:COLUMN: ...", "FILE(LINE): ..." or "\"FILE\", line LINE: ..." points at.
std::optional<SourceLine> place_in_message(std::string_view line);

// `text` with each mangled C++ name in it spelled out.
std::string with_names_demangled(std::string_view text);

} // namespace flagman
