// The files that a link reads, found as the linker finds them.
//
// Only what the command says counts. The libraries and directories that a compiler or an MPI
// wrapper adds by itself are left out.
#pragma once

#include "planning/toolchain/facts.hpp"

namespace flagman {

inline constexpr std::string_view k_system_libraries =
    "/usr/local/lib64 /usr/local/lib /usr/lib64 /usr/lib/x86_64-linux-gnu "
    "/usr/lib/aarch64-linux-gnu /usr/lib/powerpc64le-linux-gnu /lib64 /usr/lib";

// What a link asks for, before anything is looked for. Paths are as the command spells them.
struct LinkLine {
  struct Input {
    Words names;              // a path, or else the file names that a -l may stand for, best first
    bool is_searched = false; // it is a -l
  };
  std::vector<Input> inputs; // in the linker's order
  Words directories;         // of every -L and of LIBRARY_PATH, in the order of the search
};

// `command` runs in `directory`. This reads the response files and linker scripts that it names.
LinkLine read_link_line(const Command& command, std::string_view directory, Facts& facts);

// The first of `names` in the first of the line's directories that has any; empty when none has.
std::string find_library(const Words& names, const LinkLine& line, std::string_view directory,
                         Facts& facts);

// The file for each input, once. A -l that no directory satisfies has none, while a file that is
// named by its path need not exist.
Words find_inputs(const LinkLine& line, std::string_view directory, Facts& facts);

// The same for a command, with absolute paths.
Words link_inputs(const Command& command, std::string_view directory, Facts& facts);
// Also those in the system's directories, and those behind a library that is a linker script.
// This opens every library.
Words all_link_inputs(const Command& command, std::string_view directory, Facts& facts);

} // namespace flagman
