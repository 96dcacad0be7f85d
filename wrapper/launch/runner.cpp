#include "launch/runner.hpp"

#include "launch/job_files.hpp"
#include "nvcc/passes.hpp"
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

// nvcc 13.0 removes its temporary files on SIGINT alone. Their names hold its process id.
void remove_nvccs_files(const Process& process, const Outcome& outcome) {
  const auto chosen = process.environment.find("TMPDIR");
  const std::string named =
      chosen != process.environment.end() ? chosen->second.value_or("") : variable("TMPDIR");
  const std::string directory = named.empty() ? "/tmp" : named;
  for (const std::string& name : list_directory(directory)) {
    if (name.starts_with("tmpxft_") && std::ranges::any_of(outcome.stopped, [&](int id) {
          return name.starts_with(formatted("tmpxft_{:08x}_", id));
        })) {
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

std::string temporary_directory() {
  for (const char* name : {"NVCC_WRAPPER_TMPDIR", "TMPDIR"}) {
    if (std::string directory = variable(name); !directory.empty()) {
      return directory;
    }
  }
  return "/tmp";
}

Runner::~Runner() {
  if (m_has_scratch) {
    remove_tree(m_settings.scratch_directory);
  }
}

Status Runner::need_scratch_directory() {
  TRY_STATUS(m_has_scratch ? success() : create_private_directory(m_settings.scratch_directory));
  m_has_scratch = true;
  return success();
}

Result<Process> Runner::process_for(const Job& job, const Words& words) const {
  Process process = {.path = m_facts.locate(words.front()),
                     .words = words,
                     .environment = job.environment,
                     .capture = m_settings.capture};
  if (process.path.empty()) {
    return not_found("the compiler", words.front());
  }
  // GCC finds its own parts by looking its name up again, and would find the link to flagman.
  if (contains(variable("PATH"), "/.flagman/bin")) {
    process.words.front() = process.path;
  }
  Nesting nesting = m_settings.nesting;
  nesting.below_nvcc = nesting.below_nvcc || (job.dialect == Dialect::nvcc &&
                                              !m_facts.underlying(words.front()).through_flagman);
  process.environment.merge(nesting.variables());
  process.environment.insert(m_settings.environment.begin(), m_settings.environment.end());
  return process;
}

Result<std::string> Runner::digest_passes(const Job& job) {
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

Result<std::string> Runner::write_cache_key(const ChainChoice& choice, const Job& job) {
  std::string key = hidden_inputs(job, m_facts);
  if (job.dialect == Dialect::nvcc && job.language == Language::cuda &&
      !can_use_depend_mode(choice, job)) {
    key += TRY(digest_passes(job));
  }
  if (key.empty()) {
    return "";
  }
  TRY_STATUS(need_scratch_directory());
  const std::string path = join_path(m_settings.scratch_directory, "cache_key");
  TRY_STATUS(write_file(path, key));
  return path;
}

Status Runner::put_chain_in_front(Process& process, const Job& job) {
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
    return success();
  }
  chain_used = choice.words;
  process.path = m_facts.locate(words.front());
  if (process.path.empty()) {
    return not_found("the chained program", words.front());
  }
  append(words, process.words);
  process.words = std::move(words);
  return success();
}

Result<Outcome> Runner::run_job(const Job& job, bool rewritten) {
  Process process = TRY(process_for(job, job.words_to_start()));
  TRY_STATUS(prepare_files(job));
  TRY_STATUS(put_chain_in_front(process, job));
  if (m_stopped_by != 0) {
    return Outcome{.signal = m_stopped_by};
  }
  if (rewritten) {
    if (const std::string directory = variable("NVCC_WRAPPER_TMPDIR"); !directory.empty()) {
      process.environment.emplace("TMPDIR", directory);
    }
  }
  Outcome outcome = TRY(run(process, m_signals));
  if (outcome.signal != 0) {
    remove_unfinished(job);
    remove_nvccs_files(process, outcome);
  } else if (outcome.succeeded()) {
    if (Status status = amend_dependency_file(
            job,
            job.moves.empty() || !job.moves.front().to.empty() ? m_settings.rule_files : Words{},
            rewritten, m_has_scratch ? m_settings.scratch_directory : "")) {
      troubles.push_back(take_failure(std::move(status)).message);
    }
    TRY_STATUS(deliver_results(job));
  }
  return outcome;
}

Result<Outcome> Runner::run_plan(const Plan& plan) {
  TRY_STATUS(plan.scratch_directory.empty() ? success() : need_scratch_directory());
  Outcome total;
  for (const Job& job : plan.jobs) {
    const bool rewritten =
        job.dialect == Dialect::nvcc && plan.decision.asked.dialect != Dialect::nvcc;
    const Outcome outcome = TRY(run_job(job, rewritten));
    total = {outcome.exit_status, outcome.signal, total.cpu_seconds + outcome.cpu_seconds,
             std::max(total.peak_memory, outcome.peak_memory), total.output + outcome.output};
    if (!outcome.succeeded()) {
      break;
    }
  }
  return total;
}

} // namespace flagman
