// What one line says: the first case of a failure that applies to it.
#pragma once

#include "inspecting/diagnose/diagnosis.hpp"
#include "inspecting/diagnose/scanner.hpp"

namespace flagman {

using Sightings = std::vector<const Sighting*>;

struct Reading {
  const Sighting* sighting = nullptr;
  const CatalogueEntry* entry = nullptr; // null for a hazard
  Advice advice;
  LineRole role = LineRole::unknown;
  Look look = Look::none;
  Variables captures;
  Lines supporting;      // what the case's `near` and `below` found
  bool is_named = false; // it says more than that something has failed
};

// What a case may ask about besides the line and its neighbours.
struct StepOutput {
  const Scanner& scanner;
  const Sightings& lines;
  const Record* command = nullptr; // null when the log does not show it
};

enum class Guesses : uint8_t { allowed, left_out };

// Nothing if no case applies.
std::optional<Reading> read_sighting(const Sighting& sighting, const StepOutput& step,
                                     Guesses guesses = Guesses::allowed);

// The line's text, and the place that it points at.
ErrorLine error_line_of(const Sighting& sighting);

} // namespace flagman
