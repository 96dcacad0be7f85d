// The prescriptions that a diagnosis makes worth trying.
#pragma once

#include "inspecting/cure/cure_search.hpp"

namespace flagman {

struct Suggestion {
  Prescription prescription;
  bool is_particular = false; // to this very error
};

// The most likely first. `command` is the build's, and `printed` the output that was diagnosed.
// Adds a sentence to `remarks` for each that is held back.
Result<std::vector<Suggestion>> candidates_for(const Diagnosis& diagnosis, const Record& command,
                                               std::string_view printed, const Clinic& clinic,
                                               Words& remarks);

// The absolute paths of its sources.
Words sources_of(const Record& command);

// Those of the installed packages that the commands reach with -I or -L.
Words prefixes_named_in(const Records& records);

} // namespace flagman
