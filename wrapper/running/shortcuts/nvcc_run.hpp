// What the two ways around plain nvcc share: the job that they stand in for, and its steps.
#pragma once

#include "planning/nvcc/steps.hpp"
#include "running/supervisor/workspace.hpp"

namespace flagman {

// Whether the job is nvcc's compile of one CUDA source to an object.
bool is_nvcc_compile(const Job& job);

class NvccRun {
public:
  // `nvcc` is the process that plain nvcc would be. `directory` exists and is this run's alone.
  NvccRun(const Job& job, Process nvcc, std::string directory, Workspace& workspace)
      : job(job), directory(std::move(directory)), workspace(workspace), m_nvcc(std::move(nvcc)) {}
  // In a new directory.
  static Result<NvccRun> of(const Job& job, Workspace& workspace);

  // Fails, with the reason, if the job can be seen to need plain nvcc without running anything.
  Status check() const;
  // Asks nvcc, once. The steps' temporary files lie in `directory`.
  Result<const NvccSteps*> steps();

  // A process in the environment that nvcc would have.
  Process process_for(Words words) const;

  const Job& job;
  const std::string directory;
  Workspace& workspace;

private:
  Process m_nvcc;
  std::optional<NvccSteps> m_steps;
};

} // namespace flagman
