// How many cores this process may use, and how many of them have nothing else to do.
//
// FLAGMAN_CORES replaces what the kernel says about the number of cores.
#pragma once

#include <cstddef>

namespace flagman {

// The cores that this process may run on, within its control group's quota and its Slurm job.
size_t usable_cores();

// Those among them that no other process runs on or waits for. Where they are only some of the
// host's, they have to be watched for a twentieth of a second.
size_t idle_usable_cores();

} // namespace flagman
