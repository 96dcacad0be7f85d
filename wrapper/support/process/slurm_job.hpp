// What Slurm has given the job on this node. Where a site has no control groups, only the job's
// variables tell.
#pragma once

#include <cstdint>
#include <optional>

namespace flagman {

std::optional<uint64_t> cores_of_slurm_job();
// In bytes.
std::optional<uint64_t> memory_of_slurm_job();

} // namespace flagman
