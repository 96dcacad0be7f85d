// `why --try` and `why --fix`: cures for the failed commands of a recorded build.
#pragma once

#include "inspecting/audit/finding.hpp"
#include "inspecting/cure/cure_search.hpp"

namespace flagman {

// Puts cures that have worked in place of those that the build's findings guess. It changes nothing
// in the build.
Status try_cures(const BuildTool& tool, std::vector<Finding>& findings);

// Tells the findings on those commands what was tried. Without `rules` they get no rule.
void prescribe(const std::vector<Attempt>& attempts, std::vector<Finding>& findings,
               const PrescriptionRules* rules = nullptr);

struct Mending {
  bool passes = false;
  std::string rules;             // that were written
  std::vector<Attempt> attempts; // of the last round, which found no cure
  std::string log;               // of the last build
};

// Builds, writes the cures for what has failed, and builds again. The rule file is replaced in one
// step each time, and only ever gets rules that have cured their commands.
Result<Mending> mend_build(const BuildTool& tool,
                           llvm::function_ref<void(const std::string&)> tell);

} // namespace flagman
