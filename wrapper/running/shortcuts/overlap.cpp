// Runs nvcc's steps for one object side by side, on cores that would otherwise be idle.
//
// Every step runs with the line, the shell and the variables that nvcc would give it, with one
// exception. cicc reads a module id that cudafe++ writes, so it is first tried with an id of its
// own making. That guess counts only if the two ids turn out equal. Otherwise cicc runs again as
// listed.
#include "planning/command/quoting.hpp"
#include "planning/command/summary.hpp"
#include "planning/nvcc/dependencies.hpp"
#include "running/chain/chain.hpp"
#include "running/shortcuts/shortcuts.hpp"
#include "running/supervisor/task_graph.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"
#include "support/process/cores.hpp"
#include "support/process/jobserver.hpp"

#include <algorithm>
#include <list>

namespace flagman {
namespace {

using Kind = NvccStep::Kind;

// It holds nvcc's name and the run's directory, where the report is left.
constexpr const char* k_behind_chain = "FLAGMAN_BEHIND_CHAIN";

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
  struct Guess {
    std::string module_id_path;
    std::optional<Outcome> outcome; // once it has run
  };

  void add(const NvccStep& step) {
    Task task;
    for (const size_t earlier : step.after) {
      task.after.push_back(m_task_of_step[earlier]);
    }
    task.begin = [this, &step] { return begin(step); };
    task.end = [this, &step](Outcome& outcome) { return end(step, outcome); };
    if (step.kind == Kind::host_front_end) {
      m_host_front_end = m_tasks.size();
    } else if (step.kind == Kind::device_front_end) {
      Guess& guess = add_guess(step, task.after);
      append(task.after, std::vector{m_host_front_end, m_tasks.size() - 1});
      task.begin = [this, &step, &guess] { return confirm_or_repeat(step, guess); };
    }
    m_task_of_step.push_back(m_tasks.size());
    m_tasks.push_back(std::move(task));
  }

  Guess& add_guess(const NvccStep& step, const std::vector<size_t>& after) {
    Guess& guess = m_guesses.emplace_back();
    guess.module_id_path = formatted("{}/guess_{}.module_id", m_nvcc.directory, m_guesses.size());
    const auto begin = [this, &step, &guess]() -> Result<TaskWork> {
      if (m_module_id) {
        guess.module_id_path.clear();
        return Outcome{}; // no core was free in time, so there is nothing left to guess
      }
      return shell_for(line_with_own_module_id(step, guess.module_id_path));
    };
    const auto end = [&guess](Outcome& outcome) {
      if (!guess.module_id_path.empty()) {
        guess.outcome = outcome;
      }
      return success();
    };
    const auto is_moot = [this, &guess] {
      const std::string id = m_module_id ? read_file_or_empty(guess.module_id_path) : "";
      return !id.empty() && id != m_module_id;
    };
    m_tasks.push_back({after, begin, end, is_moot});
    return guess;
  }

  Result<TaskWork> confirm_or_repeat(const NvccStep& step, Guess& guess) {
    const std::string id = read_file_or_empty(guess.module_id_path);
    if (guess.outcome && guess.outcome->signal == 0 && id == m_module_id) {
      guess.outcome->cpu_seconds = 0; // it has been counted
      return std::move(*guess.outcome);
    }
    m_repeated = m_repeated || !id.empty();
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

  Status end(const NvccStep& step, Outcome& outcome) {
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
    return success();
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
  std::list<Guess> m_guesses;
  bool m_repeated = false;
};

// The cores that a compile may take beyond its own.
class SpareCores {
public:
  // Fails, with the reason, unless there is a second core now. It is then kept for this compile.
  Status claim_second() {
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

  // As TaskLimits::allow.
  bool allow(size_t count) {
    const bool has_core = count <= m_granted || (count <= m_most && idle_cores_of_host() > 0);
    if (!has_core || !m_jobserver.hold(std::max<size_t>(count, 1) - 1)) {
      return false;
    }
    m_granted = std::max<size_t>(count, 1);
    return true;
  }

private:
  Jobserver m_jobserver;
  size_t m_most = 1;    // the usable cores that were idle at the start
  size_t m_granted = 1; // for processes that run, or are about to
};

// The job's steps. The failure says why they cannot run side by side, however idle the machine.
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

void leave_report(const std::string& directory, Shortcut overlap, std::string_view note) {
  llvm::consumeError(
      write_file(directory + "/report", formatted("{}\n{}", name_of(overlap), note)));
}

std::string plain_nvcc_note(Status reason) {
  return "overlap: plain nvcc, because " + take_failure(std::move(reason)).message;
}

Status check_chain(const Job& job, LiveFacts& facts) {
  const Words& chain = job.chain.words;
  if (chain.size() != 1 || file_name(chain.front()) != "ccache") {
    return fail("{} stands in front, and only ccache can hand a compile back", shell_line(chain));
  }
  if (!TRY(ccache_settings(job, facts)).value("prefix_command").empty()) {
    return fail("ccache's prefix_command is in use");
  }
  if (contains(own_executable(), " ")) {
    return fail("ccache cannot start {}, whose name holds a space", own_executable());
  }
  return success();
}

// The failure says why plain nvcc has to do the job.
Result<Outcome> run_overlapped(NvccRun& nvcc, const std::function<void(uint64_t)>& note_memory) {
  SpareCores cores;
  TRY_STATUS(cores.claim_second());
  const NvccSteps& steps = *TRY(steps_to_overlap(nvcc));
  pass_on(Stream::error, steps.warnings);

  OverlapRun run(nvcc, steps);
  const auto allow = [&](size_t count) { return cores.allow(count); };
  Outcome outcome = TRY(run_tasks(run.tasks(), {allow, note_memory}, nvcc.workspace.signals));
  outcome.output.insert(0, steps.warnings);
  std::string note = "overlap: nvcc's host and device steps ran side by side";
  if (run.repeated_a_step()) {
    note += ", but cicc had to run again with the module id of cudafe++";
  }
  leave_report(nvcc.directory, Shortcut::taken, note);
  return outcome;
}

} // namespace

Status plan_overlap(Job& job, bool only_explains, Workspace& workspace, Words& notes) {
  NvccRun nvcc = TRY(NvccRun::of(job, workspace));
  const auto check = [&]() -> Status {
    if (!job.chain.words.empty()) {
      TRY_STATUS(check_chain(job, workspace.facts));
    }
    if (only_explains) {
      return steps_to_overlap(nvcc).takeError();
    }
    return nvcc.check();
  };
  if (Status reason = check()) {
    job.overlap = Shortcut::refused;
    notes.push_back(plain_nvcc_note(std::move(reason)));
    return success();
  }
  job.overlap = Shortcut::taken;
  if (only_explains) {
    notes.emplace_back(
        "overlap: nvcc's host and device steps run side by side if a second core is idle");
  }
  return success();
}

std::optional<Outcome> try_overlap(NvccRun& nvcc,
                                   const std::function<void(uint64_t)>& note_memory) {
  Result<Outcome> outcome = run_overlapped(nvcc, note_memory);
  if (!outcome) {
    leave_report(nvcc.directory, Shortcut::refused, plain_nvcc_note(outcome.takeError()));
    return std::nullopt;
  }
  return std::move(*outcome);
}

void overlap_behind_chain(const Job& job, const std::string& directory, Process& process) {
  process.environment["CCACHE_PREFIX"] = own_executable();
  process.environment[k_behind_chain] =
      shell_line(Words{std::string(file_name(job.words.front())), directory});
}

OverlapReport overlap_report(const std::string& directory) {
  const std::string text = read_file_or_empty(directory + "/report");
  if (text.empty()) {
    return {.note = "overlap: not needed, since ccache had the object"};
  }
  const auto [overlap, note] = llvm::StringRef(text).split('\n');
  return {named<Shortcut>(overlap), note.str()};
}

// A flagman that nvcc calls as its host compiler inherits the variable too.
bool is_behind_chain(const Words& words) {
  const Words told = split_shell_words(variable(k_behind_chain));
  return told.size() == 2 && told.front() == file_name(words.front());
}

Result<int> run_behind_chain(const Words& words, LiveFacts& facts) {
  const std::string directory = split_shell_words(variable(k_behind_chain)).back();
  const Process plain = {.path = facts.locate(words.front()),
                         .words = words,
                         .environment = {{k_behind_chain, std::nullopt}}};
  const Command command = Command::parse(words, Dialect::nvcc);
  const CommandSummary summary = summarize(command);
  Job job = {.words = words, .dialect = Dialect::nvcc, .output = summary.output};
  if (summary.sources.size() == 1) {
    job.source = summary.sources.front().path;
  }
  std::optional<Outcome> outcome;
  {
    const HeldSignals signals;
    Workspace workspace({}, facts, signals);
    NvccRun nvcc(job, plain, directory, workspace);
    outcome = try_overlap(nvcc, {});
    if (const int signal = outcome ? outcome->signal : workspace.stopped_by) {
      die_by_signal(signal);
    }
  }
  if (!outcome) {
    return become(plain);
  }
  return outcome->exit_status;
}

} // namespace flagman
