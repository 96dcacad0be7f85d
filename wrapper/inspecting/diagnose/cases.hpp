// Which case of which failure a line is, given the lines around it.
#pragma once

#include "inspecting/diagnose/diagnosis.hpp"
#include "inspecting/diagnose/scanner.hpp"

namespace flagman {

// What one line says.
struct Reading {
  const Sighting* sighting = nullptr;
  const CatalogueEntry* entry = nullptr; // null for a hazard
  Advice advice;
  LineRole role = LineRole::unknown;
  Look look = Look::none;
  Variables captures;
  std::vector<OutputLine> supporting; // what the case's `near` and `below` found
};

enum class Guesses : uint8_t { allowed, left_out };

// The first case that applies; nothing if none does. `source` is the file that was being compiled,
// or empty.
std::optional<Reading> read_sighting(const Sighting& sighting, const Scanner& scanner,
                                     std::string_view source, Guesses guesses = Guesses::allowed);

// The line's text and place. gfortran gives the place in a line of its own, further up.
ErrorLine error_line_of(const Sighting& sighting);

} // namespace flagman
