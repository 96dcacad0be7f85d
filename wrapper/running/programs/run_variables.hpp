// The variables that a program needs on this machine when it runs.
#pragma once

#include "planning/policy/machine.hpp"

namespace flagman {

struct RunSetting {
  std::string name;
  std::string value;
  std::string reason;
};

struct RunEnvironment {
  std::vector<RunSetting> settings;
  Words command; // as it has to run for the settings to reach the program
  Words notes;   // on each variable that had to be left alone
};

// `command` is a program with its arguments, perhaps behind srun or mpiexec. It may be empty.
Result<RunEnvironment> environment_for(const Words& command, const Machine& machine);

} // namespace flagman
