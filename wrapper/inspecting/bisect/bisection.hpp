// `flagman bisect` from end to end: from a failing test to the rule that cures it.
#pragma once

#include "inspecting/bisect/test_runner.hpp"

namespace flagman {

struct Bisection {
  SearchOutcome outcome = SearchOutcome::unknown;
  Words files;       // absolute
  Words cures;       // for each of them, as a person would say it
  std::string rules; // as they would stand in a rule file; one for each compiler and cure
  size_t test_runs = 0;
  size_t rounds = 0;
  size_t suspects = 0;
  Words notes;
  std::string log_directory;

  std::string project_file; // where the rules belong
  Words outputs;            // what has to be made again for them to take effect
};

// `tries` takes the place of the built-in ladders unless it is empty.
Result<Bisection> bisect(const TestRequest& request, const Words& tries);

// Appends the rules to the project's file, and sees to it that the next build heeds them.
Status write_cure(const Bisection& bisection);

} // namespace flagman
