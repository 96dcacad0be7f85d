// Private copies of the templates and inline functions in CUDA's relocatable device code.
//
// Without -rdc each object has device code of its own. With it, nvlink keeps one copy of each name
// as the host's linker does. That code lies in a container whose format is not published, so a name
// is changed in place: two letters that stand for the rule's edits take the place of its "_Z".
#pragma once

#include "planning/command/job.hpp"
#include "running/isolation/declarations.hpp"
#include "running/isolation/object_file.hpp"

namespace flagman {

bool has_relocatable_device_code(const ObjectFile& object);

// The code must not be compressed.
Status make_device_copies(ObjectFile& object, const Isolation& isolation,
                          const Declarations& declarations);

} // namespace flagman
