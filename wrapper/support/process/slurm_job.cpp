#include "support/process/slurm_job.hpp"

#include "support/files.hpp"
#include "support/system.hpp"

namespace flagman {

std::optional<uint64_t> cores_of_slurm_job() {
  // A batch script has the cores of all the node's tasks. The last is all that salloc may set.
  for (const char* name :
       {"SLURM_CPUS_ON_NODE", "SLURM_CPUS_PER_TASK", "SLURM_JOB_CPUS_PER_NODE"}) {
    if (const std::optional<uint64_t> cores = count_in_variable(name)) {
      return cores;
    }
  }
  return std::nullopt;
}

std::optional<uint64_t> memory_of_slurm_job() {
  if (const std::optional<uint64_t> mebibytes = count_in_variable("SLURM_MEM_PER_NODE")) {
    return *mebibytes * k_mebibyte;
  }
  if (const std::optional<uint64_t> mebibytes = count_in_variable("SLURM_MEM_PER_CPU")) {
    return *mebibytes * cores_of_slurm_job().value_or(1) * k_mebibyte;
  }
  return std::nullopt;
}

} // namespace flagman
