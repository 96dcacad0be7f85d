// The cause of one failure, with what shows it and what cures it.
#pragma once

#include "planning/policy/failure.hpp"

namespace flagman {

// The id of a failure whose cause is not known.
inline constexpr std::string_view k_unknown_cause = "build-failed";

bool is_failure_of_link(std::string_view id);

// A line that shows the cause.
struct ErrorLine {
  std::string text;
  size_t number = 0; // in the log, or in the command's output
  std::string file;  // that a compiler's message points at; otherwise empty
  size_t line = 0;

  // "FILE:LINE"; empty without a file.
  std::string place() const { return file.empty() ? "" : formatted("{}:{}", file, line); }
};

struct Advice {
  std::string id;
  std::string why;
  std::string fix;
  std::string link;
  std::string rule; // for flagman.toml, where a rule is the cure
  bool likely = false;
  // For `why --try`, with their captures filled in. The first `particular` of `tries` are for this
  // very error, and the others for any of its kind.
  std::vector<Candidates> tries;
  size_t particular = 0;
  std::vector<Candidates> tries_compiling;
};

// A file on the machine that a command lacks, and the options that would reach it.
struct Find {
  std::string path;
  Words options;
};

struct Diagnosis {
  Advice advice;
  std::optional<Advice> plainer; // what holds if the machine shows a likely cause to be wrong
  LineRole role = LineRole::unknown;
  Look look = Look::none;
  Variables captures;
  bool is_hazard = false;   // a [[hazard]] has named it, and no [[failure]]
  bool is_from_log = false; // and not from a record or a program

  std::vector<ErrorLine> errors; // one for each rank or file with this cause; never empty
  Words output;                  // the first of them among its neighbours, without echoed source
  Words command;                 // that failed; empty when the log does not show it
  std::string directory;         // in which it ran
  std::string doing;             // "making flux.o"; empty when nothing shows it
  std::string place;             // that the first error points at
  Words further_fixes;           // for what else the same link lacks

  Words checked;           // sentences on what a search of this machine has found
  std::vector<Find> finds; // the namesakes among which that search has chosen the first
  Words tried;             // and on the cures that `why --try` has run
  size_t order = 0;        // how many other causes came before it in the build

  bool is_about_a_link() const { return is_failure_of_link(advice.id); }
  // As a link that needs the object of a file that failed, or a compile that needs its module.
  bool may_follow_from_another() const;
};

// A command of a log that failed.
struct LoggedFailure {
  std::string log;
  size_t line = 0; // of the command
  size_t nth = 0;  // of the commands in that line, from 0
  std::string output;
  Advice cause;
};

// The three things that an input can show of a run.
enum class Ending : uint8_t { unknown, failed, well };

constexpr auto names_of(Ending) {
  return std::to_array<std::string_view>({"unknown", "failed", "ended-well"});
}

struct Conclusion {
  Ending ending = Ending::unknown;
  Words last_lines;        // of a log that shows no failure
  std::string passed_over; // the last error after which that run went on
  Words named_logs;        // that may tell more
};

} // namespace flagman
