// One [[failure]] of a rule file: how a cause shows in a tool's output, and what cures it.
//
//   [[failure]]
//   id = "library-missing"
//   signatures = 'cannot find -l(?<library>[^ :]+)'
//   why = "The linker cannot find lib{library}."
//   fix = "Add its directory with -L."
//
// Each [[failure.case]] says something more exact of some of those lines, or brings lines of its
// own. The first case that applies counts, and the failure's own keys come last.
#pragma once

#include "planning/policy/regex.hpp"
#include "planning/policy/table_reader.hpp"
#include "support/names.hpp"

namespace flagman {

// What a line says about the run that printed it. Of several that fit one line, the first counts.
enum class LineRole : uint8_t {
  unknown,
  ignored,  // a step has failed, and the build tool passes over that
  harmless, // it is no error, whatever words it holds
  probe,    // a check starts, whose errors count only if a verdict follows
  step,     // a test starts, whose errors are forgotten if the run goes on
  success,  // what came before did no harm
  cause,
  error,    // an error in the source, which may well be the cause
  verdict,  // a tool gives up, perhaps over a cause that is printed nearby
  follower, // something has failed, but this is never why
  pointer,  // it names a log that tells more
  progress, // a step of the build starts
  hint,     // worth quoting if something has failed for no known cause
};

constexpr auto names_of(LineRole) {
  return std::to_array<std::string_view>({"", "ignored", "harmless", "probe", "step", "success",
                                          "cause", "error", "verdict", "follower", "pointer",
                                          "progress", "hint"});
}

// What is worth searching the build's machine for. Each goes by the capture of its own name, and
// `loader` by `library`, `version` and `program`.
enum class Look : uint8_t { none, symbol, header, module, library, loader, gpu };

constexpr auto names_of(Look) {
  return std::to_array<std::string_view>(
      {"", "symbol", "header", "module", "library", "loader", "gpu"});
}

// An expression with a name: the capture that it tests, or the text that it stands for.
struct NamedRegex {
  std::string name;
  Regex regex;
};

// Makes one capture from another, such as the first GCC that has a GLIBCXX_ version.
struct Lookup {
  std::string name;
  std::string of;
  std::vector<NamedRegex> rows; // the first that occurs in the capture gives its name
};

struct FailureSignature {
  Regex regex;
  Origin origin;
  // For `rules test`; either may be empty.
  std::string example;
  std::string near_miss;
};

// Options that may cure a failure. Each text is one candidate, such as "-include {header}".
struct Candidates {
  std::string language; // of the sources that they are for; empty for any
  Words texts;
};

struct FailureCase {
  std::vector<FailureSignature>
      signatures;                 // of which one has to occur in the line; none for the failure's
  std::vector<Regex> except;      // of which none may
  std::vector<Regex> near;        // of which one has to occur in the line or in those around it
  std::vector<Regex> unless_near; // of which none may
  std::vector<Regex> below;       // like `near`, for the line and the rest of its message
  std::vector<Regex> mentions;    // of which one has to occur anywhere in the log
  std::vector<Regex> command;     // of which one has to occur in the command that failed
  std::vector<NamedRegex> where;  // what the captures have to hold
  std::vector<NamedRegex> every;  // likewise, in each of two or more lines that differ
  Words same;                     // captures that have to be equal
  Words ascending;                // captures of which none may be less than the one before
  // With {NAME} for a capture. A case applies only if `why` and `fix` get all of theirs.
  std::string why;
  std::string fix;
  std::string rule;
  Words spack;       // under Spack, the first that gets all its captures takes the place of `fix`
  std::string doing; // what the run was at: "making {target}"
  std::vector<Candidates> tries;           // for the command that failed
  std::vector<Candidates> tries_compiling; // for the compiles of a failed link's objects
  LineRole role = LineRole::cause;
  Look look = Look::none;
  bool likely = false;     // the signs are no proof
  bool external = false;   // no program is to blame, so a test that shows it has no verdict
  bool is_final = false;   // the whole run has failed, and not just one of its checks
  bool is_last = false;    // it applies only to the last line of a log
  bool is_heading = false; // the errors that it speaks of stand below it
};

struct FailureKind {
  std::string id;
  std::string link;
  Origin origin;
  bool general = false; // any other kind that fits the same line comes first
  std::vector<Lookup> lookups;
  std::vector<FailureCase> cases; // each [[failure.case]], and then the failure's own keys

  const FailureCase& own() const { return cases.back(); }
};

FailureKind read_failure(TableReader& reader, const Node& node);

// `text` with each {NAME} replaced; nothing if `captures` lacks one.
std::optional<std::string> filled_in(std::string_view text, const Variables& captures);

} // namespace flagman
