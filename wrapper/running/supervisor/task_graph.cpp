#include "running/supervisor/task_graph.hpp"

#include "support/process/children.hpp"

#include <algorithm>

namespace flagman {
namespace {

class GraphRun {
public:
  GraphRun(std::span<const Task> tasks, const TaskLimits& limits, const HeldSignals& signals)
      : m_tasks(tasks), m_limits(limits), m_children(signals), m_states(tasks.size()),
        m_outcomes(tasks.size()), m_wanted(tasks.size()) {}

  Result<Outcome> run() {
    while (m_heard < m_wanted) {
      TRY_STATUS(begin_ready_tasks());
      if (m_children.size() > 0) {
        TRY_STATUS(wait_for_a_task());
      }
      TRY_STATUS(stop_useless_tasks());
      hear_in_order();
    }
    return std::move(m_total);
  }

private:
  enum class State : uint8_t { waiting, running, ended };

  bool is_guess(size_t task) const { return static_cast<bool>(m_tasks[task].is_moot); }

  bool is_ready(size_t task) const {
    const auto has_ended = [&](size_t earlier) { return m_states[earlier] == State::ended; };
    return m_states[task] == State::waiting && std::ranges::all_of(m_tasks[task].after, has_ended);
  }

  bool allows(size_t count) const {
    return (m_limits.allow && m_limits.allow(count)) || count <= 1;
  }

  Status begin_ready_tasks() {
    for (size_t task = m_heard; task < m_wanted; ++task) {
      if (!is_ready(task)) {
        continue;
      }
      if (!allows(m_children.size() + 1)) {
        break;
      }
      TaskWork work = TRY(m_tasks[task].begin());
      if (Process* process = std::get_if<Process>(&work)) {
        const bool must_wait_its_turn = task > m_heard || is_guess(task);
        if (must_wait_its_turn && process->capture == Capture::diagnostics) {
          process->capture = Capture::held;
        }
        TRY_STATUS(m_children.start(task, *process));
        m_states[task] = State::running;
      } else if (Outcome* outcome = std::get_if<Outcome>(&work)) {
        TRY_STATUS(end(task, std::move(*outcome)));
      }
    }
    if (m_limits.note_running) {
      m_limits.note_running(m_children.size());
    }
    return success();
  }

  Status wait_for_a_task() {
    std::optional<Children::Ended> ended = m_children.wait();
    if (m_limits.note_memory) {
      m_limits.note_memory(m_children.memory());
    }
    return ended ? end(ended->tag, std::move(ended->outcome)) : success();
  }

  Status end(size_t task, Outcome outcome) {
    m_states[task] = State::ended;
    if (m_tasks[task].end) {
      TRY_STATUS(m_tasks[task].end(outcome));
    }
    m_total.cpu_seconds += outcome.cpu_seconds;
    m_total.peak_memory = std::max(m_total.peak_memory, outcome.peak_memory);
    if (outcome.interrupted && !m_total.interrupted) {
      m_total.interrupted = true;
      m_total.signal = outcome.signal;
      m_total.output += outcome.output;
      m_wanted = 0;
    } else if (!outcome.succeeded() && !is_guess(task)) {
      m_wanted = std::min(m_wanted, task + 1);
    }
    m_outcomes[task] = std::move(outcome);
    return success();
  }

  Status stop_useless_tasks() {
    for (size_t task = m_tasks.size(); task-- > 0;) {
      const bool runs = m_states[task] == State::running;
      if (runs && (task >= m_wanted || (is_guess(task) && m_tasks[task].is_moot()))) {
        Outcome outcome = m_children.stop(task);
        outcome.interrupted = false;
        TRY_STATUS(end(task, std::move(outcome)));
      }
    }
    return success();
  }

  void hear_in_order() {
    for (; m_heard < m_wanted && m_states[m_heard] == State::ended; ++m_heard) {
      if (!is_guess(m_heard)) {
        Outcome& outcome = m_outcomes[m_heard];
        show_held_output(outcome);
        m_total.output += outcome.output;
        m_total.exit_status = outcome.exit_status;
        m_total.signal = outcome.signal;
      }
    }
    if (m_heard < m_wanted && m_states[m_heard] == State::running && !is_guess(m_heard)) {
      m_children.show_output(m_heard);
    }
  }

  std::span<const Task> m_tasks;
  const TaskLimits& m_limits;
  Children m_children;
  std::vector<State> m_states;
  std::vector<Outcome> m_outcomes;
  size_t m_heard = 0; // the tasks before this one have ended, and their output is shown
  size_t m_wanted;    // the tasks from this one on come after a failure
  Outcome m_total;
};

} // namespace

Result<Outcome> run_tasks(std::span<const Task> tasks, const TaskLimits& limits,
                          const HeldSignals& signals) {
  return GraphRun(tasks, limits, signals).run();
}

} // namespace flagman
