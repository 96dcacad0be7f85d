// How a build under flagman.cmake learns that the rules have changed.
//
// Every object and link depends on .flagman/rules.stamp, whose content is a digest of the rules in
// force. A comment in a rule file therefore rebuilds nothing. One step of the build keeps the stamp
// fresh, with the help of these files in .flagman/watch/:
//
//   files      A line for each place where a rule file is or could be: its size and time, the
//              digest of its text, and its path. While these hold, the rules are not read again, so
//              that a `make install` under other variables builds nothing.
//   files.d    For Ninja, the places that exist, as links named present-N.
//   absent-N   For Ninja, a link to each place that does not. flagman-project.cmake makes these
//              phony targets, which count only once they exist.
//   oldest     What those targets depend on, since a phony target with no input is never up to
//              date.
//   none-new   The output of a step that depends on those targets. It is dated 1970, so that even
//              a file which is moved into place with its old date is newer.
#pragma once

#include "planning/config/policy.hpp"
#include "state/build_tree.hpp"

namespace flagman {

std::string rules_stamp_of(std::string_view cmake_root);

// `source_root` is given while CMake configures, and has the rules read whatever has changed.
Status refresh_rules_stamp(const std::string& cmake_root, const std::string& source_root);

// The files whose change must rebuild a command.
struct RuleDependencies {
  Words files; // the stamp first, if the tree has one
  bool has_stamp = false;
  double modified = 0; // the latest time of those that are rule files

  bool changed_after(double time) const;
};

// A rule file is among them only if the stamp does not stand for it as it is now.
RuleDependencies files_that_hold_rules(const Policy& policy, const BuildTree& tree);

} // namespace flagman
