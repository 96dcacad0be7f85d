// Decides whether the host compiler can take a C++ file in nvcc's place.
//
// The decision comes from what the file and all of its headers hold now, and is never kept. The
// host compiler is not tried to see whether it copes, since a file can compile and yet behave
// otherwise.
#pragma once

#include "running/shortcuts/nvcc_run.hpp"

namespace flagman {

// The host compiler's job. The failure says why the file stays with nvcc.
Result<Job> job_without_nvcc(NvccRun& nvcc);

} // namespace flagman
