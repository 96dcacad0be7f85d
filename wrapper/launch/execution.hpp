// Carries out the plan of one launch: checks for stale objects, runs its jobs, and records what
// happened.
#pragma once

#include "inspecting/workbench/trial.hpp"
#include "launch/launcher.hpp"
#include "state/nesting.hpp"
#include "state/stale_files.hpp"

namespace flagman {

// How the command arrived, and the rules that it was planned under.
struct Execution {
  const Invocation& invocation;
  const CompileRequest& request;
  const Policy& policy;
  const Nesting& nesting;
  const VariableEdits& environment; // for every child
};

// What the build around a command expects of it. An inner flagman leaves all this empty.
struct PlaceInBuild {
  bool is_real_work = false;  // it builds the project, and does not just try the compiler out
  std::string journal;        // empty when the launch is not recorded
  Words rule_files;           // for its dependency file
  std::optional<Sweep> sweep; // where stale objects are looked for
  std::optional<Trial> trial; // set below `flagman bisect` and `flagman retest`
};

// `scratch` is the directory that the plan was made for.
Result<Outcome> execute(const Plan& plan, const std::string& scratch, const Execution& execution,
                        PlaceInBuild& place, LiveFacts& facts);

// Shows a command that is about to run, if the variables of Kokkos's scripts ask for that.
void trace(const Invocation& invocation, const Words& words, bool rewritten);

} // namespace flagman
