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

// The programs that run in front of a job's compiler.
struct Chain {
  Words words;
  Words scheduler;           // which takes the compile to another node, behind all of those
  Words bypassed;            // those that were asked for, but are not safe here
  VariableEdits environment; // what they are told, none of which changes the object
};

// What came of a way to be faster than nvcc.
enum class Shortcut : uint8_t { not_tried, refused, taken };

constexpr auto names_of(Shortcut) {
  return std::to_array<std::string_view>({"", "refused", "taken"});
}

// How an object's code is kept apart from that of the files which lack its rules.
struct Isolation {
  std::string id;       // digits, which are the same for files with the same edits; empty for none
  std::string rule;     // that calls for it
  bool is_bold = false; // the edits allow more instructions, or looser arithmetic
  bool compares_vtables = false; // as Clang 17 does, in a dynamic_cast to a final class
  bool has_rtti = true;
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
  Isolation isolation;

  std::vector<ScratchFile> files;
  std::vector<StandIn> stand_ins;
  std::vector<Move> moves;

  // Set when the plan is made final.
  Chain chain;
  Shortcut host_only = Shortcut::not_tried;
  Shortcut overlap = Shortcut::not_tried; // as far as cores are idle while the job runs

  const Words& words_to_start() const { return launch_words.empty() ? words : launch_words; }
};

} // namespace flagman
