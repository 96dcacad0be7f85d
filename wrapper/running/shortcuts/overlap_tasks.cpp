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

// What `judge` says of a file's bytes, or of none if the file cannot be read.
template <typename Judge>
auto judge_file(const std::string& path, const Judge& judge) {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
  return judge(file ? file->bytes() : "");
}

} // namespace

Outcome OverlapTasks::Guess::take() {
  Outcome taken = outcome.value_or(Outcome{});
  taken.cpu_seconds = 0; // it has been counted
  return taken;
}

OverlapTasks::OverlapTasks(NvccRun& nvcc, const NvccSteps& steps, SpareCores& cores)
    : m_nvcc(nvcc), m_steps(steps), m_cores(cores) {
  for (const NvccStep& step : steps.list) {
    Task task;
    for (const size_t earlier : step.after) {
      task.after.push_back(m_task_of_step[earlier]);
    }
    task.begin = [this, &step] { return begin(step); };
    task.end = [this, &step](Outcome& outcome) {
      end(step, outcome);
      return success();
    };
    if (step.kind == Kind::device_front_end) {
      guess_module_id(step, task);
    } else if (step.kind == Kind::assemble) {
      guess_with_threads(step, task);
    } else if (step.kind == Kind::pack) {
      guess_assembly(task);
    }
    m_task_of_step.push_back(add(std::move(task)));
    if (&step == steps.find(Kind::device_front_end)) {
      add_empty_frame();
    }
  }
}

std::string OverlapTasks::remarks() const {
  std::string text;
  if (m_most_threads > 1) {
    text += formatted(", ptxas had {} threads", m_most_threads);
  }
  if (m_used_assembly) {
    text += ", the host code was compiled while ptxas ran";
  }
  return m_repeated_cicc ? text + ", but cicc had to run again with the module id of cudafe++"
                         : text;
}

size_t OverlapTasks::add(Task task) {
  m_tasks.push_back(std::move(task));
  return m_tasks.size() - 1;
}

OverlapTasks::Guess& OverlapTasks::new_guess(std::string_view name) {
  return m_guesses.emplace_back(
      Guess{formatted("{}/guess_{}_{}", m_nvcc.directory, m_guesses.size(), name)});
}

size_t OverlapTasks::add_guess(Guess& guess, std::vector<size_t> after, Begin begin,
                               std::function<bool()> is_moot) {
  const auto end = [this, &guess](Outcome& outcome) {
    m_cores.give_back_threads(guess.threads);
    if (guess.has_started) {
      guess.outcome = outcome;
    }
    return success();
  };
  return add({std::move(after), std::move(begin), end, std::move(is_moot)});
}

// An empty line stands for a guess that is not made.
TaskWork OverlapTasks::start(Guess& guess, const std::string& line) const {
  guess.has_started = !line.empty();
  return guess.has_started ? TaskWork(shell_for(line)) : Outcome{};
}

void OverlapTasks::guess_module_id(const NvccStep& step, Task& task) {
  Guess& guess = new_guess("module_id");
  const auto begin = [this, &step, &guess] {
    // If no core was free in time, there is nothing left to guess.
    return start(guess, m_module_id ? "" : line_with_own_module_id(step, guess.path));
  };
  const auto is_wrong = [this, &guess] {
    const std::string id = m_module_id ? read_file_or_empty(guess.path) : "";
    return !id.empty() && id != m_module_id;
  };
  task.after.push_back(add_guess(guess, task.after, begin, is_wrong));
  task.after.push_back(m_task_of_step[m_steps.find(Kind::host_front_end) - m_steps.list.data()]);
  task.begin = [this, &step, &guess, is_wrong]() -> TaskWork {
    if (guess.outcome && guess.outcome->signal == 0 &&
        read_file_or_empty(guess.path) == m_module_id) {
      return guess.take();
    }
    m_repeated_cicc = m_repeated_cicc || is_wrong();
    return shell_for(step.line);
  };
}

void OverlapTasks::guess_with_threads(const NvccStep& step, Task& task) {
  ++m_ptxas_due;
  Guess& first = new_guess("device.cubin");
  Guess& second = new_guess("device.cubin");
  const auto useful = std::make_shared<size_t>(1);
  const auto begin_first = [this, &step, &first, useful] {
    *useful = judge_file(m_steps.list[step.after.front()].output,
                         [&](std::string_view ptx) { return useful_threads(step, ptx); });
    first.threads = *useful > 1 ? m_cores.take_threads(2, *useful) : 1;
    return start(first, first.threads == 1 ? step.line
                                           : line_with_threads(step, first.threads, first.path));
  };
  const auto begin_second = [this, &step, &first, &second, useful]() -> TaskWork {
    const size_t least = std::max(k_threads_for_a_race, 2 * first.threads);
    if (first.outcome || !first.has_started || least > *useful) {
      return Outcome{};
    }
    second.threads = m_cores.take_threads(least, *useful);
    return second.threads == 1
               ? NotYet{}
               : start(second, line_with_threads(step, second.threads, second.path));
  };
  const std::vector<size_t> after = task.after;
  task.after = {
      add_guess(first, after, begin_first, [&second] { return second.succeeded(); }),
      add_guess(second, after, begin_second, [&first] { return first.outcome.has_value(); })};
  task.begin = [this, &step, &first, &second]() -> Result<TaskWork> {
    Guess& winner = second.succeeded() ? second : first;
    // A ptxas from before CUDA 12.1 has no threads, and one with many may run out of memory.
    if (winner.threads > 1 && !winner.succeeded()) {
      return shell_for(step.line);
    }
    if (winner.threads > 1) {
      TRY_STATUS(move_file(winner.path, step.output));
      m_most_threads = std::max(m_most_threads, winner.threads);
    }
    return winner.take();
  };
}

// It comes before the last ptxas, which would leave it no core.
void OverlapTasks::add_empty_frame() {
  const auto begin = [this] {
    const bool is_large = std::ranges::any_of(m_steps.list, [](const NvccStep& step) {
      return step.kind == Kind::device_front_end && judge_file(step.output, is_large_ptx);
    });
    // The path goes into a string within a string.
    const bool is_plain = !contains_any(m_nvcc.directory, "\"\\\n?");
    const bool gains = is_large && is_plain && can_stop_at_assembly(m_steps) &&
                       m_steps.find(Kind::assemble) != nullptr;
    return start(m_empty_frame, gains ? line_without_code(*m_steps.find(Kind::pack)) : "");
  };
  std::vector<size_t> after;
  for (size_t step = 0; step < m_task_of_step.size(); ++step) {
    if (m_steps.list[step].kind != Kind::assemble) {
      after.push_back(m_task_of_step[step]);
    }
  }
  m_empty_frame_task = add_guess(m_empty_frame, after, begin, [] { return false; });
  m_task_of_step.back() = m_empty_frame_task;
}

// fatbinary has to wait, since it writes the real file in place of the one that is being read.
void OverlapTasks::guess_assembly(Task& pack) {
  pack.after.push_back(add_guess(
      m_assembly, {m_empty_frame_task}, [this] { return begin_assembly(); }, [] { return false; }));
}

Result<TaskWork> OverlapTasks::begin_assembly() {
  if (!m_empty_frame.succeeded() || m_ptxas_due == 0) {
    return Outcome{};
  }
  const std::string path = packed_path(*m_steps.find(Kind::pack));
  m_frame = take_apart(TRY(read_file(path)), m_empty_frame.path).frame;
  TRY_STATUS(write_file(path, m_frame));
  return start(m_assembly, line_to_assembly(m_steps.list.back(), m_assembly.path));
}

Result<TaskWork> OverlapTasks::finish_assembly(const NvccStep& step) {
  const PackedCode code =
      take_apart(TRY(read_file(packed_path(*m_steps.find(Kind::pack)))), m_empty_frame.path);
  // A script around the compiler may add options that the line does not show.
  const std::string stem = with_extension(m_assembly.path, "");
  const auto is_plain = [&](std::string_view text) {
    return contains(text, formatted("\n.include \"{}\"", m_empty_frame.path)) &&
           !contains(text, stem) && !contains(text, ".gnu.lto_");
  };
  const auto is_side_file = [&](const std::string& name) {
    return name.starts_with(file_name(stem)) && name != file_name(m_assembly.path);
  };
  const std::string line = line_from_assembly(step, m_assembly.path);
  m_used_assembly = code.frame == m_frame && !line.empty() &&
                    judge_file(m_assembly.path, is_plain) &&
                    std::ranges::none_of(list_directory(m_nvcc.directory), is_side_file);
  if (!m_used_assembly) {
    return shell_for(step.line);
  }
  TRY_STATUS(write_file(m_empty_frame.path, code.numbers));
  Process assembler = shell_for(line);
  assembler.capture = Capture::held; // the compiler's warnings come first
  return assembler;
}

Process OverlapTasks::shell_for(const std::string& line) const {
  Process process = m_nvcc.process_for({"/bin/sh", "-c", line});
  process.words.front() = "sh";
  process.capture = Capture::diagnostics; // or the steps' messages could not be kept in order
  for (const auto& [name, value] : m_steps.environment) {
    process.environment[name] = value;
  }
  return process;
}

Result<TaskWork> OverlapTasks::begin(const NvccStep& step) {
  if (step.kind == Kind::list_dependencies) {
    TRY_STATUS(write_dependencies());
    return Outcome{};
  }
  if (step.kind == Kind::remove) {
    return Outcome{}; // its file goes with the scratch directory
  }
  if (step.kind == Kind::host_compile && m_assembly.succeeded()) {
    return finish_assembly(step);
  }
  return shell_for(step.line);
}

void OverlapTasks::end(const NvccStep& step, Outcome& outcome) {
  if (step.kind == Kind::host_front_end && outcome.succeeded()) {
    m_module_id = read_file_or_empty(std::string(step.value_of(k_module_id_option)));
  } else if (step.kind == Kind::assemble) {
    --m_ptxas_due;
  } else if (step.kind == Kind::host_compile && m_used_assembly) {
    const Outcome compiled = m_assembly.take();
    outcome.output.insert(0, compiled.output);
    outcome.unshown.insert(0, compiled.unshown);
  }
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
  for (const size_t earlier : m_steps.find(Kind::list_dependencies)->after) {
    if (m_steps.list[earlier].kind == Kind::preprocess) {
      files.push_back(TRY(MappedFile::open(m_steps.list[earlier].output)));
      passes.push_back(files.back().bytes());
    }
  }
  const DependencyRequest request = dependency_request(m_nvcc.job, m_steps, m_nvcc.workspace.facts);
  return write_file(request.file, TRY(dependency_text(request, passes)));
}

} // namespace flagman
