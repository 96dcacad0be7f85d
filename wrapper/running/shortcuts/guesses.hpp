// The tasks of one overlapped compile, and the guesses among them.
//
// A guess tries a step in a way that ends sooner. It counts only once a later task has checked it,
// and otherwise the step runs as nvcc lists it.
#pragma once

#include "running/shortcuts/shortcuts.hpp"
#include "running/shortcuts/spare_cores.hpp"
#include "running/supervisor/task_graph.hpp"

#include <list>

namespace flagman {

struct StepGuess {
  std::string path; // of what it writes
  size_t threads = 1;
  bool has_started = false;
  std::optional<Outcome> outcome; // once it has started and ended

  bool succeeded() const { return outcome && outcome->succeeded(); }
  // Its outcome, as that of the step.
  Outcome take() const;
};

class StepTasks {
public:
  StepTasks(NvccRun& nvcc, const NvccSteps& steps, SpareCores& cores)
      : nvcc(nvcc), steps(steps), cores(cores) {}

  // `name` ends the guess's path.
  StepGuess& new_guess(std::string_view name);
  // Returns the task's number.
  size_t add_guess(StepGuess& guess, std::vector<size_t> after,
                   std::function<Result<TaskWork>()> begin, std::function<bool()> is_moot);
  // An empty line stands for a guess that is not made.
  TaskWork start(StepGuess& guess, const std::string& line) const;
  // With the shell and the variables that nvcc would give it.
  Process shell_for(const std::string& line) const;

  NvccRun& nvcc;
  const NvccSteps& steps;
  SpareCores& cores;
  std::vector<Task> tasks;

private:
  std::list<StepGuess> m_guesses;
};

// What `judge` says of a file's bytes, or of none if the file cannot be read.
template <typename Judge>
auto judge_file(const std::string& path, const Judge& judge) {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
  return judge(file ? file->bytes() : "");
}

} // namespace flagman
