// The files that a compile of one source read, as far as they can be known afterwards.
#pragma once

#include "planning/plan/plan.hpp"

namespace flagman {

// `dependencies` are those of the compiler's dependency file, if it wrote one. To them are added
// the files that options name, precompiled headers, and Fortran's includes and modules. Paths may
// be relative to `directory`. There is no answer where the list might be short, or where the
// compile has a reason of its own to run, as when a module that it makes is gone.
std::optional<Words> inputs_of(const Plan& plan, Words dependencies, const std::string& directory,
                               Facts& facts);

} // namespace flagman
