#include "running/supervisor/supervisor.hpp"

#include "running/chain/chain.hpp"
#include "running/final_plan.hpp"
#include "running/isolation/isolate.hpp"
#include "running/memory/memory_ledger.hpp"
#include "running/memory/memory_need.hpp"
#include "running/shortcuts/shortcuts.hpp"
#include "running/supervisor/job_files.hpp"
#include "state/recorder.hpp"
#include "support/console.hpp"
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

// A half-written object with a fresh time stamp would pass for a finished one.
void remove_unfinished(const Job& job) {
  if (!job.output.empty() && is_regular_file(job.output) && !link_target(job.output)) {
    remove_file(job.output);
  }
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
  const Process compiler = process;
  TRY_STATUS(put_chain_in_front(process, job, m_workspace.facts));
  std::optional<Outcome> overlapped;
  if (job.overlap == Shortcut::taken) {
    state.directory = TRY(m_workspace.new_directory());
    if (job.chain.words.empty()) {
      NvccRun nvcc(job, compiler, state.directory, m_workspace);
      overlapped = try_overlap(nvcc, note_memory);
    } else {
      overlap_behind_chain(job, state.directory, process);
    }
  }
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

Status Supervisor::end_job(const JobState& state, Outcome& outcome) {
  const Job& job = *state.job;
  outcome.cpu_seconds += std::exchange(m_workspace.query_seconds, 0);
  if (!state.directory.empty()) {
    OverlapReport report = overlap_report(state.directory);
    m_overlap = std::max(m_overlap, report.overlap);
    m_notes.push_back(std::move(report.note));
  }
  if (outcome.signal != 0) {
    remove_unfinished(job);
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
Result<Outcome> Supervisor::run_in_budget(const Plan& plan, const Record& command) {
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
    Result<int> signal = ledger->wait_for(bytes, m_workspace.signals);
    m_seconds_before_start = now() - start;
    if (!signal) {
      return go_without_budget(signal.takeError());
    }
    if (*signal != 0) {
      return Outcome{.signal = *signal, .interrupted = true};
    }
    return run_jobs(plan, [&](uint64_t resident) { ledger->note_resident(resident); });
  };

  const MemoryNeed need = memory_need(command, m_settings.journal);
  const uint64_t kills_before = memory_kills();
  const size_t earlier_notes = m_notes.size();
  Outcome outcome = TRY(wait_and_attempt(need.bytes));
  Words notes = {formatted("memory: it needs {}, and waited {:.1f} s for its share of {}",
                           need_text(need), m_seconds_before_start, size_text(ledger->budget()))};
  // Standard input cannot be read a second time.
  if (was_killed(outcome) && !has(command.sources, "-")) {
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
  if (m_settings.memory.kind == MemoryBudget::Kind::none) {
    return run_jobs(plan, {});
  }
  Record command = command_of(plan, TRY(working_directory()));
  Outcome outcome = TRY(run_in_budget(plan, command));
  add_decisions(command, plan);
  add_outcome(command, outcome);
  remember_need(command, m_settings.journal);
  return outcome;
}

void Supervisor::complete(Record& record, const Plan& plan) const {
  add_decisions(record, plan);
  record.overlap = std::max(record.overlap, m_overlap);
  append(record.notes, m_notes);
  record.start += m_seconds_before_start;
  record.wall_seconds = std::max(record.wall_seconds - m_seconds_before_start, 0.0);
}

} // namespace flagman
