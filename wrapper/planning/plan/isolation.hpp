// Whether a file's code has to be kept apart from that of the other files.
//
// The linker keeps one copy of each inline function for the whole program, and link-time
// optimisation mixes the code of all files. Either would undo a rule on some files, or spread it to
// the rest. This decides, and running/isolation/ then edits the object.
#pragma once

#include "planning/plan/decision.hpp"

namespace flagman {

// Sets `part.isolation` from the edits of its rules, and takes the command out of link-time
// optimisation if it only compiles. `asked` is the toolchain that the other files get.
Status plan_isolation(EditedCommand& part, const Toolchain& asked, Facts& facts);

// Whether the rule's conditions can hold for some files of a program and not for others.
bool singles_out_files(const Rule& rule);

// Whether the rule may allow more instructions or looser arithmetic in some files.
bool may_be_bold(const Rule& rule);

} // namespace flagman
