// One process of a plan, with the files that it needs before and leaves after.
#pragma once

#include "planning/command/command.hpp"
#include "support/system.hpp"

namespace flagman {

// A scratch file that takes the place of one whose name nvcc cannot be given.
struct StandIn {
  enum class Kind : uint8_t {
    source,           // a copy that still calls itself by the original's name
    source_for_ident, // the same, with "#pragma ident" turned into "#ident"
    header,           // a line that includes the original
    link,             // a symbolic link
  };

  Kind kind = Kind::source;
  std::string original;
  std::string path;
};

struct ScratchFile {
  std::string path;
  std::string content;
};

// A result that is written to a scratch file first. An empty `to` is standard output.
struct Move {
  std::string from;
  std::string to;
};

struct Job {
  Words words;        // the command, with response files expanded
  Words launch_words; // what is really started, when that differs
  Dialect dialect = Dialect::gcc;
  VariableEdits environment;
  std::vector<size_t> after; // the jobs of its plan that have to succeed first

  std::string source; // empty unless it compiles
  Language language = Language::none;
  std::string output;
  std::string dependency_file; // as the compiler is told
  bool makes_one_object = false;

  std::vector<ScratchFile> files;
  std::vector<StandIn> stand_ins;
  std::vector<Move> moves;

  const Words& words_to_start() const { return launch_words.empty() ? words : launch_words; }
};

} // namespace flagman
