// The prescriptions that a diagnosis makes worth trying, and those that would build a wrong
// program.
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

// A function that a compile with this output takes to return an int, and whose result it uses as a
// pointer, which then has lost half of its bits. Empty if there is none.
std::string truncating_function(std::string_view printed);

} // namespace flagman
