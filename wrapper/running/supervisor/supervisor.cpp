#include "running/supervisor/supervisor.hpp"

#include "planning/nvcc/passes.hpp"
#include "running/memory/budgeted_run.hpp"
#include "running/shortcuts/shortcuts.hpp"
#include "running/supervisor/job_files.hpp"
#include "state/recorder.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

Status not_found(std::string_view what, const std::string& program) {
  std::string hint = contains(program, "/") ? "" : " on PATH";
  if (file_name(program) == "nvcc") {
    hint += "; load the CUDA module, or set CUDA_ROOT to the toolkit";
  }
  return fail_with(k_exit_not_found, formatted("cannot find {} {}{}", what, program, hint));
}

// Where the job's compiler puts its temporary files.
std::string temporary_directory_of(const Job& job, bool rewritten) {
  std::string directory = rewritten ? temporary_directory() : variable("TMPDIR");
  if (const auto chosen = job.environment.find("TMPDIR"); chosen != job.environment.end()) {
    directory = chosen->second.value_or("");
  }
  return directory.empty() ? "/tmp" : directory;
}

// nvcc 13.0 removes its temporary files on SIGINT alone. Their names hold its process id.
void remove_nvccs_files(const std::string& directory, const std::vector<int>& stopped) {
  for (const std::string& name : list_directory(directory)) {
    const auto is_its_maker = [&](int id) {
      return name.starts_with(formatted("tmpxft_{:08x}_", id));
    };
    if (name.starts_with("tmpxft_") && std::ranges::any_of(stopped, is_its_maker)) {
      remove_file(join_path(directory, name));
    }
  }
}

// A half-written object with a fresh time stamp would pass for a finished one.
void remove_unfinished(const Job& job) {
  if (!job.output.empty() && is_regular_file(job.output) && !link_target(job.output)) {
    remove_file(job.output);
  }
}

} // namespace

Supervisor::~Supervisor() {
  if (m_has_scratch) {
    remove_tree(m_settings.scratch_directory);
  }
}

Status Supervisor::need_scratch_directory() {
  TRY_STATUS(m_has_scratch ? success() : create_private_directory(m_settings.scratch_directory));
  m_has_scratch = true;
  return success();
}

Result<Process> Supervisor::process_for(const Job& job, const Words& words) const {
  Process process = {.path = m_facts.locate(words.front()),
                     .words = words,
                     .environment = job.environment,
                     .capture = m_settings.capture};
  if (job.output == "/dev/stdout" || job.output == "/dev/fd/1") {
    process.capture = Capture::nothing; // an assembler cannot seek in flagman's pipe
  }
  process.clean_up_orphaned = [this](const std::vector<int>& stopped) {
    remove_nvccs_files(temporary_directory(), stopped);
    if (m_has_scratch) {
      remove_tree(m_settings.scratch_directory);
    }
  };
  if (process.path.empty()) {
    return not_found("the compiler", words.front());
  }
  // GCC finds its own parts by looking its name up again, and would find the link to flagman.
  if (contains(variable("PATH"), "/.flagman/bin")) {
    process.words.front() = process.path;
  }
  Nesting nesting = m_settings.nesting;
  if (job.dialect == Dialect::nvcc && !m_facts.underlying(words.front()).through_flagman) {
    nesting.below_nvcc = true;
  }
  process.environment.merge(nesting.variables());
  process.environment.insert(m_settings.environment.begin(), m_settings.environment.end());
  return process;
}

Result<std::string> Supervisor::digest_passes(const Job& job) {
  TRY_STATUS(need_scratch_directory());
  const std::string directory = join_path(m_settings.scratch_directory, unique_name());
  TRY_STATUS(create_private_directory(directory));
  Process process = TRY(process_for(job, all_passes_words(job.words_to_start(), directory)));
  process.capture = Capture::everything;
  process.environment["TMPDIR"] = m_settings.scratch_directory;
  const Outcome outcome = TRY(run(process, m_signals));
  m_stopped_by = outcome.signal;
  if (!outcome.succeeded()) {
    return fail("the source does not preprocess");
  }
  return digest_of_passes(directory);
}

Result<std::string> Supervisor::write_cache_key(const ChainChoice& choice, const Job& job) {
  std::string key = hidden_inputs(job, m_facts);
  if (job.dialect == Dialect::nvcc && job.language == Language::cuda &&
      !can_use_depend_mode(choice, job)) {
    key += TRY(digest_passes(job));
  }
  if (key.empty()) {
    return "";
  }
  TRY_STATUS(need_scratch_directory());
  const std::string path = join_path(m_settings.scratch_directory, "cache_key_" + unique_name());
  TRY_STATUS(write_file(path, key));
  return path;
}

Result<Words> Supervisor::put_chain_in_front(Process& process, const Job& job) {
  ChainChoice choice = choose_chain(m_settings.chain, job, m_facts);
  if (choice.left_to_inner) {
    Nesting nesting = m_settings.nesting;
    nesting.chain = m_settings.chain;
    for (auto& [name, value] : nesting.variables()) {
      process.environment[name] = value;
    }
  }
  std::string key_file;
  if (const std::string cache(choice.cache()); !cache.empty()) {
    if (Result<std::string> written = write_cache_key(choice, job)) {
      key_file = *written;
    } else {
      choice.notes.push_back(
          formatted("{} is bypassed: {}", cache, take_failure(written.takeError()).message));
      std::erase_if(choice.words,
                    [&](const std::string& word) { return file_name(word) == cache; });
    }
  }
  append(notes, choice.notes);
  Words words = chain_prefix(choice, job, key_file, process.environment);
  if (words.empty()) {
    return words;
  }
  chain_used = choice.words;
  process.path = m_facts.locate(words.front());
  if (process.path.empty()) {
    return not_found("the chained program", words.front());
  }
  append(words, process.words);
  process.words = std::move(words);
  return choice.words;
}

// Nothing for a job that no shortcut is asked for, or applies to.
Result<std::optional<NvccRun>> Supervisor::nvcc_run_for(JobState& state) {
  const Job& job = *state.planned;
  if (!is_nvcc_compile(job) || !(m_settings.speed.overlap || state.may_go_to_host)) {
    return std::nullopt;
  }
  TRY_STATUS(need_scratch_directory());
  state.directory = join_path(m_settings.scratch_directory, unique_name());
  TRY_STATUS(create_private_directory(state.directory));
  return NvccRun(job, TRY(process_for(job, job.words_to_start())), state.directory, m_facts,
                 m_signals);
}

bool Supervisor::move_to_host(JobState& state, NvccRun& nvcc) {
  if (state.may_go_to_host) {
    state.for_host = try_host_only(nvcc, notes);
    state.rewritten = state.rewritten && !state.for_host;
  }
  return state.for_host.has_value();
}

Result<TaskWork> Supervisor::begin_job(JobState& state, const NoteMemory& note_memory) {
  TRY_STATUS(prepare_files(*state.planned));
  std::optional<NvccRun> nvcc = TRY(nvcc_run_for(state));
  const bool may_overlap = nvcc && !move_to_host(state, *nvcc) && m_settings.speed.overlap;

  const Job& job = state.job();
  Process process = TRY(process_for(job, job.words_to_start()));
  const Words chain = TRY(put_chain_in_front(process, job));
  std::optional<Outcome> overlapped;
  if (may_overlap && !chain.empty()) {
    overlap_behind_chain(*nvcc, chain, process, notes);
  } else if (may_overlap) {
    overlapped = try_overlap(*nvcc, note_memory, notes);
  }
  if (nvcc) {
    state.query_cpu_seconds = nvcc->query_cpu_seconds;
    m_stopped_by = std::max(m_stopped_by, nvcc->stopped_by);
  }
  if (m_stopped_by != 0) {
    return Outcome{.signal = m_stopped_by, .interrupted = true};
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
  const Job& job = state.job();
  outcome.cpu_seconds += state.query_cpu_seconds;
  if (!state.directory.empty()) {
    append(notes, split(note_from_behind_chain(state.directory), "\n"));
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
  const std::string scratch = m_has_scratch ? m_settings.scratch_directory : "";
  if (Status status = amend_dependency_file(job, rule_files, state.rewritten, scratch)) {
    troubles.push_back(take_failure(std::move(status)).message);
  }
  return deliver_results(job);
}

void Supervisor::prepare_states(const Plan& plan) {
  m_states.clear();
  for (const Job& job : plan.jobs) {
    m_states.push_back({
        .planned = &job,
        .rewritten = job.dialect == Dialect::nvcc && plan.decision.asked.dialect != Dialect::nvcc,
        // A link in the same plan has been planned for objects from nvcc.
        .may_go_to_host = m_settings.speed.host_only && !plan.decision.summary.links(),
    });
  }
}

Result<Outcome> Supervisor::run_jobs(const Plan& plan, const NoteMemory& note_memory) {
  prepare_states(plan);
  std::vector<Task> tasks;
  tasks.reserve(m_states.size());
  for (JobState& state : m_states) {
    tasks.push_back({.after = state.planned->after,
                     .begin = [&] { return begin_job(state, note_memory); },
                     .end = [&](Outcome& outcome) { return end_job(state, outcome); }});
  }
  return run_tasks(tasks, {.note_memory = note_memory}, m_signals);
}

Result<Outcome> Supervisor::run_plan(const Plan& plan) {
  TRY_STATUS(plan.scratch_directory.empty() ? success() : need_scratch_directory());
  if (m_settings.memory.kind == MemoryBudget::Kind::none) {
    return run_jobs(plan, {});
  }
  Record command = command_of(plan, TRY(working_directory()));
  BudgetedRun budgeted;
  const size_t earlier_notes = notes.size();
  const auto attempt = [&](const NoteMemory& note_memory) {
    notes.resize(earlier_notes); // only the last attempt counts
    return run_jobs(plan, note_memory);
  };
  Outcome outcome =
      TRY(budgeted.run(m_settings.memory, command, m_settings.journal, attempt, m_signals));
  m_seconds_before_start = budgeted.seconds_before_start;
  append(notes, budgeted.notes);
  append(troubles, budgeted.troubles);
  command.chain = chain_used;
  add_outcome(command, outcome);
  remember_need(command, m_settings.journal);
  return outcome;
}

Status Supervisor::foresee(const Plan& plan) {
  prepare_states(plan);
  for (JobState& state : m_states) {
    std::optional<NvccRun> nvcc = TRY(nvcc_run_for(state));
    if (nvcc && !move_to_host(state, *nvcc) && m_settings.speed.overlap) {
      const Words chain = choose_chain(m_settings.chain, state.job(), m_facts).words;
      notes.push_back(foresee_overlap(*nvcc, chain));
    }
    if (nvcc && nvcc->stopped_by != 0) {
      return fail_with(128 + nvcc->stopped_by, "stopped by a signal");
    }
  }
  return success();
}

void Supervisor::complete(Record& record, const Plan& plan) const {
  if (!chain_used.empty()) {
    record.chain = chain_used;
  }
  append(record.notes, notes);
  record.start += m_seconds_before_start;
  record.wall_seconds = std::max(record.wall_seconds - m_seconds_before_start, 0.0);
  for (size_t i = 0; i < m_states.size(); ++i) {
    if (const std::optional<Job>& job = m_states[i].for_host) {
      record.runs.resize(plan.jobs.size()); // a command that ran as asked has none
      record.runs[i] = {job->words, job->source, job->output};
    }
  }
}

} // namespace flagman
