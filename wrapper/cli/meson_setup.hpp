// Has `meson setup` store compilers that lead through flagman.
//
// Meson stores a compiler as it was named, mostly as "cc", so a plain `ninja` would build without
// the rules. The names come from variables, machine files and Meson's own lists, and only its
// result tells which won. So it sets the directory up a second time, with one more machine file
// that has flagman in front of each. That file is emptied afterwards: Meson keeps its compilers
// until the next --wipe, at which the user's own choice has to count again.
#pragma once

#include "support/process/process.hpp"

namespace flagman {

bool runs_meson(const Words& words);

// Runs it in `directory`, and once more if it has set a build up with compilers that bypass
// flagman.
Result<Outcome> run_meson(Process meson, const std::string& directory, const std::string& links);

} // namespace flagman
