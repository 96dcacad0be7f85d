#include "running/supervisor/supervisor.hpp"

#include "running/chain/behind_chain.hpp"
#include "running/chain/chain.hpp"
#include "running/final_plan.hpp"
#include "running/isolation/isolate.hpp"
#include "running/memory/memory_ledger.hpp"
#include "running/memory/memory_need.hpp"
#include "running/nodes/scheduler.hpp"
#include "running/shortcuts/shortcuts.hpp"
#include "running/supervisor/job_files.hpp"
#include "state/build_run.hpp"
#include "state/recorder.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"
#include "support/process/cgroup.hpp"

namespace flagman {
namespace {

// Where the job's compiler puts its temporary files.
std::string temporary_directory_of(const Job& job, bool rewritten) {
  std::string directory = rewritten ? temporary_directory() : variable("TMPDIR");
  if (const auto chosen = job.environment.find("TMPDIR"); chosen != job.environment.end()) {
    directory = chosen->second.value_or("");
  }
  return directory.empty() ? "/tmp" : directory;
}

bool is_scheduled(const Job& job) {
  return !job.chain.scheduler.empty();
}

// A command that was typed, or that a script runs, is a run by itself.
std::string run_name(const std::string& known) {
  const std::string name = known.empty() ? BuildRun::current().id : known;
  return name.empty() ? unique_name() : name;
}

} // namespace

Result<TaskWork> Supervisor::begin_job(JobState& state, const NoteMemory& note_memory) {
  const Job& job = *state.job;
  TRY_STATUS(prepare_files(job));
  Process process = TRY(m_workspace.process_for(job));
  // An assembler cannot seek in flagman's pipe.
  if (job.output != "/dev/stdout" && job.output != "/dev/fd/1") {
    process.capture = m_settings.capture;
  }
  const bool overlaps = job.overlap == Shortcut::taken;
  const CompileLength length =
      overlaps ? length_of(m_command, m_need, m_settings.journal, m_settings.run)
               : CompileLength::brief;
  std::optional<Outcome> overlapped;
  if (is_scheduled(job) || (overlaps && !job.chain.words.empty())) {
    state.directory = TRY(m_workspace.new_directory());
    const Handover handover = {job, length, m_need, m_settings.memory, run_name(m_settings.run)};
    TRY_STATUS(hand_over_behind(handover, state.directory, process));
  } else if (overlaps) {
    NvccRun nvcc(job, process, TRY(m_workspace.new_directory()), m_workspace);
    OverlapResult result = try_overlap(nvcc, length, note_memory);
    m_overlap = std::max(m_overlap, result.overlap);
    m_notes.push_back(std::move(result.note));
    overlapped = std::move(result.outcome);
  }
  TRY_STATUS(put_chain_in_front(process, job, m_workspace.facts));
  state.start = now();
  if (m_workspace.stopped_by != 0) {
    return Outcome{.signal = m_workspace.stopped_by, .interrupted = true};
  }
  if (overlapped) {
    return std::move(*overlapped);
  }
  if (state.rewritten && !variable("NVCC_WRAPPER_TMPDIR").empty()) {
    process.environment.emplace("TMPDIR", temporary_directory());
  }
  return process;
}

void Supervisor::take_back(const JobState& state, Outcome& outcome) {
  const Job& job = *state.job;
  if (outcome.interrupted && is_scheduled(job)) {
    cancel_step(job.chain.scheduler, std::string(file_name(state.directory)));
  }
  const std::optional<Handback> handback = handback_in(state.directory);
  if (!handback) {
    if (job.overlap == Shortcut::taken && !outcome.interrupted) {
      m_notes.emplace_back("overlap: not needed, since ccache had the object");
    }
    return;
  }
  m_overlap = std::max(m_overlap, handback->overlap);
  append(m_notes, handback->notes);
  m_seconds_before_start += std::max(handback->start - state.start, 0.0);
  if (!handback->node.empty()) {
    m_node = handback->node;
    m_seconds_after_end += std::max(now() - handback->end, 0.0);
    outcome.cpu_seconds = handback->outcome.cpu_seconds;
    outcome.peak_memory = handback->outcome.peak_memory;
  }
}

Status Supervisor::end_job(const JobState& state, Outcome& outcome) {
  const Job& job = *state.job;
  outcome.cpu_seconds += std::exchange(m_workspace.query_seconds, 0);
  if (!state.directory.empty()) {
    take_back(state, outcome);
  }
  if (outcome.signal != 0) {
    discard_output(job.output);
    remove_nvccs_files(temporary_directory_of(job, state.rewritten), outcome.stopped);
  }
  if (!outcome.succeeded()) {
    return success();
  }
  const bool prints_dependencies = !job.moves.empty() && job.moves.front().to.empty();
  const Words rule_files = prints_dependencies ? Words{} : m_settings.rule_files;
  const std::string scratch =
      m_workspace.has_scratch_directory() ? m_workspace.settings.scratch_directory : "";
  if (Status status = amend_dependency_file(job, rule_files, state.rewritten, scratch)) {
    troubles.push_back(take_failure(std::move(status)).message);
  }
  TRY_STATUS(deliver_results(job));
  Status isolated = isolate_object(job, m_workspace, m_notes);
  outcome.cpu_seconds += std::exchange(m_workspace.query_seconds, 0);
  if (m_workspace.stopped_by != 0) {
    llvm::consumeError(std::move(isolated));
    outcome = {.signal = m_workspace.stopped_by, .interrupted = true};
    return success();
  }
  return isolated;
}

Result<Outcome> Supervisor::run_jobs(const Plan& plan, const NoteMemory& note_memory) {
  std::vector<JobState> states(plan.jobs.size());
  std::vector<Task> tasks;
  for (const Job& job : plan.jobs) {
    JobState& state = states[tasks.size()];
    state = {&job, job.dialect == Dialect::nvcc && plan.decision.asked.dialect != Dialect::nvcc};
    tasks.push_back({.after = job.after,
                     .begin = [&] { return begin_job(state, note_memory); },
                     .end = [&](Outcome& outcome) { return end_job(state, outcome); }});
  }
  return run_tasks(tasks, {.note_memory = note_memory}, m_workspace.signals);
}

// Runs the jobs once the budget has room for them, and again if they are killed for memory.
Result<Outcome> Supervisor::run_in_budget(const Plan& plan) {
  const double start = now();
  const auto go_without_budget = [&](Status failure) {
    troubles.push_back(take_failure(std::move(failure)).message +
                       "; this command ran outside the memory budget");
    return run_jobs(plan, {});
  };
  Result<MemoryLedger> ledger = MemoryLedger::join(m_settings.memory);
  if (!ledger) {
    return go_without_budget(ledger.takeError());
  }
  const auto wait_and_attempt = [&](uint64_t bytes) -> Result<Outcome> {
    Result<int> signal = ledger->wait_for(bytes, m_command.main_file(), m_workspace.signals);
    m_seconds_before_start = now() - start;
    if (!signal) {
      return go_without_budget(signal.takeError());
    }
    if (*signal != 0) {
      return Outcome{.signal = *signal, .interrupted = true};
    }
    return run_jobs(plan, [&](uint64_t resident) { ledger->note_resident(resident); });
  };

  const uint64_t kills_before = memory_kills();
  const size_t earlier_notes = m_notes.size();
  Outcome outcome = TRY(wait_and_attempt(m_need.bytes));
  Words notes = {formatted("memory: it needs {}, and waited {:.1f} s for its share of {}",
                           need_text(m_need), m_seconds_before_start, size_text(ledger->budget()))};
  // Standard input cannot be read a second time.
  if (was_killed(outcome) && !has(m_command.sources, "-")) {
    const std::string_view cause = memory_kills() > kills_before
                                       ? "the kernel killed the compiler for lack of memory"
                                       : "the compiler was killed, perhaps for its memory";
    report_note(formatted("{}; trying once more, alone", cause));
    notes.push_back(formatted("memory: {}, so it ran once more, alone", cause));
    m_notes.resize(earlier_notes); // only the last attempt counts
    outcome = TRY(wait_and_attempt(k_alone));
  }
  append(m_notes, notes);
  return outcome;
}

Result<Outcome> Supervisor::run_plan(const Plan& plan) {
  if (m_workspace.stopped_by != 0) {
    return Outcome{.signal = m_workspace.stopped_by, .interrupted = true};
  }
  if (!plan.scratch_directory.empty()) {
    TRY_STATUS(m_workspace.need_scratch_directory());
  }
  const bool leaves_host = std::ranges::any_of(plan.jobs, is_scheduled);
  const bool has_budget = m_settings.memory.kind != MemoryBudget::Kind::none && !leaves_host;
  if (!leaves_host && !has_budget &&
      std::ranges::count(plan.jobs, Shortcut::taken, &Job::overlap) == 0) {
    return run_jobs(plan, {});
  }
  m_command = command_of(plan, TRY(working_directory()));
  m_need = memory_need(m_command, m_settings.journal);
  const double start = now();
  Outcome outcome = TRY(has_budget ? run_in_budget(plan) : run_jobs(plan, {}));
  m_command.wall_seconds = now() - start;
  complete(m_command, plan);
  add_outcome(m_command, outcome);
  remember_need(m_command, m_settings.journal);
  return outcome;
}

void Supervisor::complete(Record& record, const Plan& plan) const {
  add_decisions(record, plan);
  record.overlap = std::max(record.overlap, m_overlap);
  append(record.notes, m_notes);
  record.node = m_node;
  record.start += m_seconds_before_start;
  record.wall_seconds =
      std::max(record.wall_seconds - m_seconds_before_start - m_seconds_after_end, 0.0);
}

} // namespace flagman
