#include "running/shortcuts/overlap_tasks.hpp"

#include "planning/nvcc/dependencies.hpp"
#include "planning/nvcc/step_variants.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

using Kind = NvccStep::Kind;

// A second ptxas starts from nothing, so it needs this many threads, and twice those of the first.
constexpr size_t k_threads_for_a_race = 3;

// In nvcc's words, which build tools and people search for.
std::string death_message(const NvccStep& step, int signal) {
  const std::string_view program = std::string_view(step.line).substr(0, step.line.find(' '));
  std::string message = formatted("nvcc error   : '{}' died due to signal {}", program, signal);
  if (signal == SIGKILL) {
    message += " (Kill signal)";
  } else if (signal == SIGSEGV) {
    message += " (Invalid memory reference)";
  }
  return message + "\n";
}

} // namespace

OverlapTasks::OverlapTasks(NvccRun& nvcc, const NvccSteps& steps, SpareCores& cores,
                           bool may_be_long)
    : m_graph(nvcc, steps, cores), m_early_host(m_graph, may_be_long) {
  std::vector<size_t> task_of_step;
  for (const NvccStep& step : steps.list) {
    Task task;
    for (const size_t earlier : step.after) {
      task.after.push_back(task_of_step[earlier]);
    }
    task.begin = [this, &step] { return begin(step); };
    task.end = [this, &step](Outcome& outcome) {
      end(step, outcome);
      return success();
    };
    if (step.kind == Kind::host_front_end) {
      m_host_front_end = m_graph.tasks.size();
    } else if (step.kind == Kind::device_front_end) {
      guess_module_id(step, task);
    } else if (step.kind == Kind::assemble) {
      guess_with_threads(step, task);
    } else if (step.kind == Kind::host_compile && m_empty_frame) {
      task.after.push_back(m_early_host.add_assembly(*m_empty_frame));
    }
    task_of_step.push_back(m_graph.tasks.size());
    m_graph.tasks.push_back(std::move(task));
    if (&step == steps.find(Kind::device_front_end)) {
      m_empty_frame = m_early_host.add_empty_frame(m_host_front_end);
    }
  }
}

std::string OverlapTasks::remarks() const {
  return (m_most_threads > 1 ? formatted(", ptxas had {} threads", m_most_threads) : "") +
         m_early_host.remark() +
         (m_repeated_cicc ? ", but cicc had to run again with the module id of cudafe++" : "");
}

void OverlapTasks::guess_module_id(const NvccStep& step, Task& task) {
  StepGuess& guess = m_graph.new_guess("module_id");
  const auto begin = [this, &step, &guess] {
    // If no core was free in time, there is nothing left to guess.
    return m_graph.start(guess, m_module_id ? "" : line_with_own_module_id(step, guess.path));
  };
  const auto is_wrong = [this, &guess] {
    const std::string id = m_module_id ? read_file_or_empty(guess.path) : "";
    return !id.empty() && id != m_module_id;
  };
  task.after.push_back(m_graph.add_guess(guess, task.after, begin, is_wrong));
  task.after.push_back(m_host_front_end);
  if (writes_stub_for_host(step, m_graph.steps)) {
    m_early_host.add_quick_stub(step, task.after.front());
  }
  task.begin = [this, &step, &guess, is_wrong]() -> TaskWork {
    if (guess.outcome && guess.outcome->signal == 0 &&
        read_file_or_empty(guess.path) == m_module_id) {
      return guess.take();
    }
    m_repeated_cicc = m_repeated_cicc || is_wrong();
    return m_graph.shell_for(step.line);
  };
}

void OverlapTasks::guess_with_threads(const NvccStep& step, Task& task) {
  StepGuess& first = m_graph.new_guess("device.cubin");
  StepGuess& second = m_graph.new_guess("device.cubin");
  const auto useful = std::make_shared<size_t>(1);
  const auto begin_first = [this, &step, &first, useful] {
    *useful = judge_file(m_graph.steps.list[step.after.front()].output,
                         [&](std::string_view ptx) { return useful_threads(step, ptx); });
    first.threads = *useful > 1 ? m_graph.cores.take_threads(2, *useful) : 1;
    return m_graph.start(
        first, first.threads == 1 ? step.line : line_with_threads(step, first.threads, first.path));
  };
  const auto begin_second = [this, &step, &first, &second, useful]() -> TaskWork {
    const size_t least = std::max(k_threads_for_a_race, 2 * first.threads);
    if (first.outcome || !first.has_started || least > *useful) {
      return Outcome{};
    }
    second.threads = m_graph.cores.take_threads(least, *useful);
    return second.threads == 1
               ? NotYet{}
               : m_graph.start(second, line_with_threads(step, second.threads, second.path));
  };
  std::vector<size_t> after = task.after;
  if (m_empty_frame) {
    after.push_back(*m_empty_frame);
  }
  task.after = {
      m_graph.add_guess(first, after, begin_first, [&second] { return second.succeeded(); }),
      m_graph.add_guess(second, after, begin_second,
                        [&first] { return first.outcome.has_value(); })};
  task.begin = [this, &step, &first, &second]() -> Result<TaskWork> {
    StepGuess& winner = second.succeeded() ? second : first;
    // A ptxas from before CUDA 12.8 has no threads, and one with many may run out of memory.
    if (winner.threads > 1 && !winner.succeeded()) {
      return m_graph.shell_for(step.line);
    }
    if (winner.threads > 1) {
      TRY_STATUS(move_file(winner.path, step.output));
      m_most_threads = std::max(m_most_threads, winner.threads);
    }
    return winner.take();
  };
}

Result<TaskWork> OverlapTasks::begin(const NvccStep& step) {
  if (step.kind == Kind::list_dependencies) {
    TRY_STATUS(write_dependencies());
    return Outcome{};
  }
  if (step.kind == Kind::remove) {
    return Outcome{}; // its file goes with the scratch directory
  }
  if (step.kind == Kind::host_compile) {
    return m_early_host.finish();
  }
  return m_graph.shell_for(step.line);
}

void OverlapTasks::end(const NvccStep& step, Outcome& outcome) {
  if (step.kind == Kind::host_front_end && outcome.succeeded()) {
    m_module_id = read_file_or_empty(std::string(step.value_of(k_module_id_option)));
  } else if (step.kind == Kind::host_compile) {
    m_early_host.add_messages(outcome);
  }
  m_early_host.note_end(step);
  // nvcc does not die with a step. It names the signal, and ends with its number.
  if (outcome.signal != 0 && !outcome.interrupted) {
    const std::string message = death_message(step, outcome.signal);
    outcome.output += message;
    outcome.unshown += message;
    outcome.exit_status = std::exchange(outcome.signal, 0);
  }
}

Status OverlapTasks::write_dependencies() const {
  std::vector<MappedFile> files;
  std::vector<std::string_view> passes;
  for (const size_t earlier : m_graph.steps.find(Kind::list_dependencies)->after) {
    if (m_graph.steps.list[earlier].kind == Kind::preprocess) {
      files.push_back(TRY(MappedFile::open(m_graph.steps.list[earlier].output)));
      passes.push_back(files.back().bytes());
    }
  }
  const DependencyRequest request =
      dependency_request(m_graph.nvcc.job, m_graph.steps, m_graph.nvcc.workspace.facts);
  return write_file(request.file, TRY(dependency_text(request, passes)));
}

} // namespace flagman
