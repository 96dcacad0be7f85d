// How many cores this process may use, and how many of them have nothing else to do.
//
// FLAGMAN_CORES replaces what the kernel says about the number of cores.
#pragma once

#include <cstddef>

namespace flagman {

// The cores that this process may run on, within its control group's quota.
size_t usable_cores();

// The host's cores that no other process runs on or waits for at this instant.
size_t idle_cores_of_host();

// The same among the usable cores. Where those are only some of the host's, they have to be
// watched for a twentieth of a second.
size_t idle_usable_cores();

} // namespace flagman
