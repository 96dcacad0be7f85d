// The cause of one failure, with what shows it and what cures it.
#pragma once

#include "planning/policy/failure.hpp"

namespace flagman {

// The id of a failure whose cause is not known.
inline constexpr std::string_view k_unknown_cause = "build-failed";

// A line that shows the cause.
struct ErrorLine {
  std::string text;
  size_t number = 0; // in the log, or in the command's output
  std::string file;  // that a compiler's message points at; otherwise empty
  size_t line = 0;
};

struct Advice {
  std::string id;
  std::string why;
  std::string fix;
  std::string link;
  std::string rule; // for flagman.toml, where a rule is the cure
  bool likely = false;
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

  Words checked;    // sentences on what a search of this machine has found
  size_t order = 0; // how many other causes came before it in the build
};

} // namespace flagman
