// Keeps the code of a freshly compiled object apart, as its job's isolation asks.
//
// This comes after any cache, which thus stores the object as the compiler made it.
#pragma once

#include "running/supervisor/workspace.hpp"

namespace flagman {

// If it fails, the object is gone.
Status isolate_object(const Job& job, Workspace& workspace, Words& notes);

} // namespace flagman
