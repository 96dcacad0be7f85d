// How a build under flagman.cmake learns that the rules have changed.
//
// The module runs sweep_if_rules_changed() before the build tool looks at any object. The journal's
// file `watched` has a line for each place where a rule file is or could be, with its size and
// time. While those hold, nothing more is done, so that a `make install` under other variables
// builds nothing.
#pragma once

#include "state/build_tree.hpp"

namespace flagman {

// `source_root` is given while CMake configures, and has the objects looked at whatever has
// changed.
Status sweep_if_rules_changed(const std::string& cmake_root, const std::string& source_root);

// The rule files that nothing looks at before the build tool does. Dependency files name these.
Words unwatched_rule_files(const Policy& policy, const BuildTree& tree);

} // namespace flagman
