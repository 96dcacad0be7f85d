#include "running/shortcuts/guesses.hpp"

namespace flagman {

Outcome StepGuess::take() const {
  Outcome taken = outcome.value_or(Outcome{});
  taken.cpu_seconds = 0; // it has been counted
  return taken;
}

StepGuess& StepTasks::new_guess(std::string_view name) {
  return m_guesses.emplace_back(
      StepGuess{formatted("{}/guess_{}_{}", nvcc.directory, m_guesses.size(), name)});
}

size_t StepTasks::add_guess(StepGuess& guess, std::vector<size_t> after,
                            std::function<Result<TaskWork>()> begin,
                            std::function<bool()> is_moot) {
  const auto end = [this, &guess](Outcome& outcome) {
    cores.give_back_threads(guess.threads);
    if (guess.has_started) {
      guess.outcome = outcome;
    }
    return success();
  };
  tasks.push_back({std::move(after), std::move(begin), end, std::move(is_moot)});
  return tasks.size() - 1;
}

TaskWork StepTasks::start(StepGuess& guess, const std::string& line) const {
  guess.has_started = !line.empty();
  return guess.has_started ? TaskWork(shell_for(line)) : Outcome{};
}

Process StepTasks::shell_for(const std::string& line) const {
  Process process = nvcc.process_for({"/bin/sh", "-c", line});
  process.words.front() = "sh";
  process.capture = Capture::diagnostics; // or the steps' messages could not be kept in order
  for (const auto& [name, value] : steps.environment) {
    process.environment[name] = value;
  }
  return process;
}

} // namespace flagman
