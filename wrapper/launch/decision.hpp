// Which rules apply to a command, which toolchain runs it, and the command after their edits.
//
// This is a function of the request, the policy and the facts alone. A launch, `explain` and the
// audit all call it, and so cannot disagree.
#pragma once

#include "launch/request.hpp"
#include "record/record.hpp"

namespace flagman {

// A command whose sources all get the same treatment.
struct Part {
  Command command; // after the edits
  Shape shape;
  Toolchain toolchain;
  Language language = Language::none; // of its first source
  std::vector<const Rule*> matched;
  std::vector<AppliedRule> rules; // the same, with their edits
  VariableEdits environment;
  bool edited = false;
};

struct Decision {
  Command asked;
  Shape shape;
  // More than one when the sources' rules differ, and when a rewrite has several things to do.
  std::vector<Part> parts;
  Words notes;
};

// Scratch objects between a split command's compiles and its link get paths that start with
// `scratch`.
Result<Decision> decide(const Request& request, const Policy& policy, Facts& facts,
                        std::string_view scratch);

// What conditions see of a part, after its edits.
Subject subject_of(const Part& part, const Request& request, const Policy& policy, Facts& facts);

// The condition that keeps `rule` from the request's first source; empty when it applies.
Result<std::string> why_not(const Rule& rule, const Request& request, const Policy& policy,
                            Facts& facts);

} // namespace flagman
