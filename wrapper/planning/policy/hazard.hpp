// One [[hazard]] of a rule file: a known way for a build or a run to go wrong.
#pragma once

#include "planning/policy/conditions.hpp"

namespace flagman {

// Something that all files in one program must have in common.
struct Agreement {
  enum class Kind : uint8_t { architecture, standard, rdc, openmp_runtime, macro, option };

  Kind kind = Kind::option;
  std::string on;           // a kind's name, -D and a glob over macro names, or any other option
  std::string fallback;     // the value of a file that has none; empty to leave such files out
  bool by_language = false; // a language has a value if any of its files does
};

// A glob that may occur anywhere in a line.
class Signature {
public:
  explicit Signature(const std::string& glob);
  bool occurs_in(std::string_view line) const;

private:
  std::string m_glob;
  std::string m_start; // plain text, which most lines lack and which is quick to look for
};

// One way in which a hazard shows.
struct Symptom {
  std::string severity; // error, warning or note
  std::string why;      // the cause
  std::string fix;
  std::string input = "command"; // what the guard is tested on; or log, kokkos, cache, program
  Guard guard;
  std::optional<Agreement> agreement; // among the commands that the guard admits
  std::vector<Signature> signatures;  // of which one has to occur in a line of output
  std::vector<Signature> except;      // and of which none may

  // Whether the guard alone finds it in such a command.
  bool shows_in(std::string_view kind, const MatchContext& context) const;
  // Whether it has signatures, and they count for this command's output.
  bool reads_output_of(const MatchContext& context) const;
  bool shows_in_line(std::string_view line) const;
};

struct Hazard {
  std::string id;
  std::string link;
  Origin origin;
  std::vector<Symptom> symptoms; // the hazard's own keys, and then each [[hazard.case]]
};

Hazard read_hazard(TableReader& reader, const Node& node);

} // namespace flagman
