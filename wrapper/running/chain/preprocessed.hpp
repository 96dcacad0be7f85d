// A job's source once more, as the preprocessor leaves it.
#pragma once

#include "running/supervisor/workspace.hpp"

namespace flagman {

// The paths of the source's text, as each pass of the compiler saw it.
Result<Words> preprocess(const Job& job, Workspace& workspace);

// Whether the job's dependency file will name every header. That leaves out the system's under
// -MMD, and Clang's has only those of the host's pass.
bool lists_all_headers(const Job& job);

// The source and all its headers. The job has run, and is preprocessed unless it has listed them.
Result<Words> source_and_headers(const Job& job, Workspace& workspace);

} // namespace flagman
