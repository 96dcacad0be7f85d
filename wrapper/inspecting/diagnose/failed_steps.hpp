// Finds the steps of a log that failed, and the messages that belong to each.
//
// It starts from the build tool's signs, such as "make: *** [a.o] Error 1", and from the log's end,
// and works back. An error that neither leads to is one after which the run went on.
#pragma once

#include "inspecting/diagnose/reading.hpp"

namespace flagman {

struct FailedStep {
  enum class Weight : uint8_t {
    fatal,   // the run stopped over it, or ends with it
    compile, // the run went on, but without one of its objects
    ignored, // make was told to go on
  };

  Weight weight = Weight::fatal;
  const Sighting* sign = nullptr; // null when no build tool has said so
  Sightings lines;                // in the log's order, with the sign; never empty
  const Record* command = nullptr;
};

// In the log's order, from the step of that number on.
std::vector<FailedStep> failed_steps_in(const Scanner& scanner, size_t since = 0);

// "making flux.o"; empty when the log does not show it.
std::string doing_of(const FailedStep& step);

} // namespace flagman
