// nvcc's steps for one object, as tasks that can run side by side.
//
// Three steps are first tried as guesses.
// - cicc makes its own module id, and does not wait for that of cudafe++. The two must be equal.
// - ptxas gets threads. If it began with few and cores fall idle, a second ptxas races it.
// - The host compiler starts before the device code is there.
#pragma once

#include "running/shortcuts/early_host.hpp"

namespace flagman {

class OverlapTasks {
public:
  // `may_be_long` is as in EarlyHostCompile.
  OverlapTasks(NvccRun& nvcc, const NvccSteps& steps, SpareCores& cores, bool may_be_long);

  std::span<const Task> tasks() const { return m_graph.tasks; }
  // What came of the guesses, for the record's note. Empty if there is nothing to tell.
  std::string remarks() const;

private:
  // Each adds the guesses for a step, and makes `task` check them.
  void guess_module_id(const NvccStep& step, Task& task);
  void guess_with_threads(const NvccStep& step, Task& task);

  Result<TaskWork> begin(const NvccStep& step);
  void end(const NvccStep& step, Outcome& outcome);
  Status write_dependencies() const;

  StepTasks m_graph;
  EarlyHostCompile m_early_host;
  size_t m_host_front_end = 0;            // its task
  std::optional<size_t> m_empty_frame;    // likewise, once it has been added
  std::optional<std::string> m_module_id; // once cudafe++ has succeeded
  bool m_repeated_cicc = false;
  size_t m_most_threads = 1;
};

} // namespace flagman
