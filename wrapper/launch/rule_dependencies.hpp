// The names by which a dependency file makes an object depend on the rules.
#pragma once

#include "state/rule_watch.hpp"

namespace flagman {

// For a command that runs in `directory`. make and Ninja cannot read a path such as
// /ws/label=gpu/flagman.toml, so that file is named by a relative path, or else through a link. A
// file that has no such name keeps its own, for which fits_dependency_file() is false.
Words rule_dependencies(const Policy& policy, const BuildTree& tree, const std::string& journal,
                        const std::string& directory);

} // namespace flagman
