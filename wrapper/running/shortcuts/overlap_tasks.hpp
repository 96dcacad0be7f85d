// nvcc's steps for one object, as tasks that can run side by side.
//
// Every step can run with the line, the shell and the variables that nvcc would give it. Three are
// first tried in a way that ends sooner. Such a guess counts only once it has been checked, and
// otherwise the step runs as listed.
//
// - cicc makes its own module id, and does not wait for that of cudafe++. The two must be equal.
// - ptxas gets threads. If it began with few and cores fall idle, a second ptxas races it.
// - The host compiler writes assembly while ptxas runs. The text that stood in for the device code
//   must be the real one in all but its numbers.
#pragma once

#include "running/shortcuts/shortcuts.hpp"
#include "running/shortcuts/spare_cores.hpp"
#include "running/supervisor/task_graph.hpp"

#include <list>

namespace flagman {

class OverlapTasks {
public:
  OverlapTasks(NvccRun& nvcc, const NvccSteps& steps, SpareCores& cores);

  std::span<const Task> tasks() const { return m_tasks; }
  // What came of the guesses, for the record's note. Empty if there is nothing to tell.
  std::string remarks() const;

private:
  struct Guess {
    std::string path; // of what it writes
    size_t threads = 1;
    bool has_started = false;
    std::optional<Outcome> outcome; // once it has started and ended

    bool succeeded() const { return outcome && outcome->succeeded(); }
    // Its outcome, as that of the step.
    Outcome take();
  };
  using Begin = std::function<Result<TaskWork>()>;

  size_t add(Task task);
  Guess& new_guess(std::string_view name);
  size_t add_guess(Guess& guess, std::vector<size_t> after, Begin begin,
                   std::function<bool()> is_moot);
  TaskWork start(Guess& guess, const std::string& line) const;

  // Each adds the guesses for a step, and makes `task` check them.
  void guess_module_id(const NvccStep& step, Task& task);
  void guess_with_threads(const NvccStep& step, Task& task);
  void guess_assembly(Task& pack);

  void add_empty_frame();
  Result<TaskWork> begin_assembly();
  Result<TaskWork> finish_assembly(const NvccStep& step);

  Process shell_for(const std::string& line) const;
  Result<TaskWork> begin(const NvccStep& step);
  void end(const NvccStep& step, Outcome& outcome);
  Status write_dependencies() const;

  NvccRun& m_nvcc;
  const NvccSteps& m_steps;
  SpareCores& m_cores;
  std::vector<Task> m_tasks;
  std::vector<size_t> m_task_of_step;
  std::list<Guess> m_guesses;

  std::optional<std::string> m_module_id; // once cudafe++ has succeeded
  Guess& m_empty_frame = new_guess("numbers.s");
  Guess& m_assembly = new_guess("host.s");
  size_t m_empty_frame_task = 0;
  std::string m_frame;    // that the host compiler was given
  size_t m_ptxas_due = 0; // the steps that have yet to end

  bool m_repeated_cicc = false;
  size_t m_most_threads = 1;
  bool m_used_assembly = false;
};

} // namespace flagman
