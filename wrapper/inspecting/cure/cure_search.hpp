// Looks for the options with which a failed command succeeds.
//
// The diagnosis gives the candidates. One that takes the command on to another error is kept, and
// that error is diagnosed in turn. At the end each is left out once, so none stays that is not
// needed.
#pragma once

#include "inspecting/cure/prescription.hpp"
#include "inspecting/cure/rehearsal.hpp"
#include "inspecting/diagnose/first_cause.hpp"

namespace flagman {

struct Attempt {
  Record command;
  bool succeeds_as_it_is = false;
  Prescriptions cure; // empty if none was found
  Words in_vain;      // the candidates that did not cure
  Words remarks;      // sentences on those that were held back
};

// All that a search needs besides the command.
struct Clinic {
  const BuildTool& tool;
  const Catalogue& catalogue;
  const BuildGraph& graph;
  const PrescriptionRules& rules;
  Rehearsals& rehearsals;
  Words prefixes;         // of the packages that the build names
  bool may_write = false; // into the build, for an option that cannot be sent to scratch
};

Result<Attempt> search_for_cure(const Record& command, const Clinic& clinic);

} // namespace flagman
