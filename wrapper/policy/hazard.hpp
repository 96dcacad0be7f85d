// One [[hazard]] of a rule file: a known way for a build or a run to go wrong.
#pragma once

#include "policy/conditions.hpp"

namespace flagman {

struct Hazard {
  std::string id;
  std::string severity; // error, warning or note
  std::string why;      // the cause
  std::string fix;
  std::string link;
  Origin origin;
  Guard guard;      // tested against commands, if it has a `when`
  Words signatures; // globs, of which one has to occur in a line of output
};

Hazard read_hazard(TableReader& reader, const Node& node);

// What to tell the user about a compiler's output: a note for each hazard that shows in it.
Words notes_on_diagnostics(std::span<const Hazard> hazards, std::string_view diagnostics);

} // namespace flagman
