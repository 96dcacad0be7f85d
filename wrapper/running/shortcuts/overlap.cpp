#include "running/shortcuts/overlap.hpp"

#include "planning/nvcc/dependencies.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"
#include "support/process/cores.hpp"

#include <algorithm>
#include <list>

namespace flagman {
namespace {

using Kind = NvccStep::Kind;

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

class OverlapRun {
public:
  OverlapRun(NvccRun& nvcc, const NvccSteps& steps)
      : m_nvcc(nvcc), m_steps(steps),
        m_module_id_path(steps.find(Kind::host_front_end)->value_of("--module_id_file_name")) {
    for (const NvccStep& step : steps.list) {
      add(step);
    }
  }

  std::span<const Task> tasks() const { return m_tasks; }
  bool repeated_a_step() const { return m_repeated; }

private:
  struct Trial {
    std::string module_id_path;
    std::optional<Outcome> outcome; // once it has run
  };

  void add(const NvccStep& step) {
    Task task;
    for (const size_t earlier : step.after) {
      task.after.push_back(m_task_of_step[earlier]);
    }
    task.begin = [this, &step] { return begin(step); };
    task.end = [this, &step](Outcome& outcome) {
      end(step, outcome);
      return success();
    };
    if (step.kind == Kind::host_front_end) {
      m_host_front_end = m_tasks.size();
    } else if (step.kind == Kind::device_front_end) {
      Trial& trial = add_trial(step, task.after);
      append(task.after, std::vector{m_host_front_end, m_tasks.size() - 1});
      task.begin = [this, &step, &trial] { return confirm_or_repeat(step, trial); };
    }
    m_task_of_step.push_back(m_tasks.size());
    m_tasks.push_back(std::move(task));
  }

  Trial& add_trial(const NvccStep& step, const std::vector<size_t>& after) {
    Trial& trial = m_trials.emplace_back();
    trial.module_id_path = formatted("{}/trial_{}.module_id", m_nvcc.directory, m_trials.size());
    const auto begin = [this, &step, &trial]() -> Result<TaskWork> {
      if (m_module_id) {
        trial.module_id_path.clear();
        return Outcome{}; // no core was free in time, so there is nothing left to guess
      }
      return shell_for(line_with_own_module_id(step, trial.module_id_path));
    };
    const auto end = [&trial](Outcome& outcome) {
      if (!trial.module_id_path.empty()) {
        trial.outcome = outcome;
      }
      return success();
    };
    const auto is_moot = [this, &trial] {
      const std::string guess = m_module_id ? read_file_or_empty(trial.module_id_path) : "";
      return !guess.empty() && guess != m_module_id;
    };
    m_tasks.push_back({after, begin, end, is_moot});
    return trial;
  }

  Result<TaskWork> confirm_or_repeat(const NvccStep& step, Trial& trial) {
    const std::string guess = read_file_or_empty(trial.module_id_path);
    if (trial.outcome && trial.outcome->signal == 0 && guess == m_module_id) {
      trial.outcome->cpu_seconds = 0; // it has been counted
      return std::move(*trial.outcome);
    }
    m_repeated = m_repeated || !guess.empty();
    return shell_for(step.line);
  }

  Process shell_for(const std::string& line) const {
    Process process = m_nvcc.process_for({"/bin/sh", "-c", line});
    process.words.front() = "sh";
    process.capture = Capture::diagnostics; // or the steps' messages could not be kept in order
    for (const auto& [name, value] : m_steps.environment) {
      process.environment[name] = value;
    }
    return process;
  }

  Result<TaskWork> begin(const NvccStep& step) const {
    if (step.kind == Kind::list_dependencies) {
      TRY_STATUS(write_dependencies());
      return Outcome{};
    }
    if (step.kind == Kind::remove) {
      return Outcome{}; // its file goes with the scratch directory
    }
    return shell_for(step.line);
  }

  void end(const NvccStep& step, Outcome& outcome) {
    if (step.kind == Kind::host_front_end && outcome.succeeded()) {
      m_module_id = read_file_or_empty(m_module_id_path);
    }
    // nvcc does not die with a step. It names the signal, and ends with its number.
    if (outcome.signal != 0 && !outcome.interrupted) {
      const std::string message = death_message(step, outcome.signal);
      outcome.output += message;
      outcome.unshown += message;
      outcome.exit_status = std::exchange(outcome.signal, 0);
    }
  }

  Status write_dependencies() const {
    std::vector<MappedFile> files;
    std::vector<std::string_view> passes;
    for (const size_t earlier : m_steps.find(Kind::list_dependencies)->after) {
      if (m_steps.list[earlier].kind == Kind::preprocess) {
        files.push_back(TRY(MappedFile::open(m_steps.list[earlier].output)));
        passes.push_back(files.back().bytes());
      }
    }
    const DependencyRequest request =
        dependency_request(m_nvcc.job, m_steps, m_nvcc.workspace.facts);
    return write_file(request.file, TRY(dependency_text(request, passes)));
  }

  NvccRun& m_nvcc;
  const NvccSteps& m_steps;
  std::string m_module_id_path;
  std::optional<std::string> m_module_id; // once cudafe++ has succeeded
  std::vector<Task> m_tasks;
  std::vector<size_t> m_task_of_step;
  size_t m_host_front_end = 0; // its task
  std::list<Trial> m_trials;
  bool m_repeated = false;
};

} // namespace

Status SpareCores::claim_second() {
  if (!m_jobserver.hold(1)) {
    return fail("make's jobserver has no token to spare");
  }
  m_most = idle_usable_cores();
  if (m_most < 2) {
    return fail("no second core is idle");
  }
  m_granted = 2;
  return success();
}

bool SpareCores::allow(size_t count) {
  const bool has_core = count <= m_granted || (count <= m_most && idle_cores_of_host() > 0);
  if (!has_core || !m_jobserver.hold(std::max<size_t>(count, 1) - 1)) {
    return false;
  }
  m_granted = std::max<size_t>(count, 1);
  return true;
}

Result<const NvccSteps*> steps_to_overlap(NvccRun& nvcc) {
  TRY_STATUS(nvcc.check());
  const NvccSteps* steps = TRY(nvcc.steps());
  TRY_STATUS(check_release_can_overlap(*steps));
  for (const NvccStep& step : steps->list) {
    if (step.kind == Kind::remove && !contains(step.line, nvcc.directory)) {
      return fail("nvcc would remove a file outside its temporary directory");
    }
  }
  return steps;
}

Result<OverlapResult> run_overlapped(NvccRun& nvcc,
                                     const std::function<void(uint64_t)>& note_memory) {
  SpareCores cores;
  TRY_STATUS(cores.claim_second());
  const NvccSteps& steps = *TRY(steps_to_overlap(nvcc));
  pass_on(Stream::error, steps.warnings);

  OverlapRun run(nvcc, steps);
  const auto allow = [&](size_t count) { return cores.allow(count); };
  Outcome outcome = TRY(run_tasks(run.tasks(), {allow, note_memory}, nvcc.workspace.signals));
  outcome.output.insert(0, steps.warnings);
  return OverlapResult{std::move(outcome), run.repeated_a_step()};
}

} // namespace flagman
