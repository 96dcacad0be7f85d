// Options with which a command succeeds, and builds a wrong program. A successful run cannot show
// that, so they are known by the source.
#pragma once

#include "inspecting/cure/prescription.hpp"

namespace flagman {

// Why `remedy` must not be given to `sources`, as the end of a sentence; empty if it may. `printed`
// is the output that it is to cure, and `project` holds all the sources that may define a function.
std::string objection_to(const Remedy& remedy, const Words& sources, std::string_view printed,
                         const Words& project);

// Whether `word` stands in `text` apart from other letters and digits.
bool has_word(std::string_view text, std::string_view word);

} // namespace flagman
