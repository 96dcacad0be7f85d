// The names by which a dependency file makes an object depend on the rules.
#pragma once

#include "state/rules_stamp.hpp"

namespace flagman {

// For a command that runs in `directory`. make and Ninja cannot read a path such as
// /ws/label=gpu/flagman.toml, so that file is named by a relative path, or else through a link. A
// file that has no such name keeps its own, for which fits_dependency_file() is false.
RuleDependencies rule_dependencies(const Policy& policy, const BuildTree& tree,
                                   const std::string& directory);

// Where flagman keeps what it needs for the next build: the journal, or else the user's cache.
std::string state_directory(const BuildTree& tree);

} // namespace flagman
