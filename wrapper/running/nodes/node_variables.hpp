// A compiler on a node gets the variables of the build's host. The scheduler passes them on, but a
// site's prolog may then change any of them. So each also travels under a second name.
#pragma once

#include "support/system.hpp"

namespace flagman {

// What to add to a step's variables, for a compiler that would get this process's with `edits`.
VariableEdits copies_for_node(const VariableEdits& edits);
// What that compiler gets, given the variables that the step has arrived with.
Variables variables_on_node(const Variables& arrived);

} // namespace flagman
