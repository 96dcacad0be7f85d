#include "running/shortcuts/shortcuts.hpp"

#include "planning/command/quoting.hpp"
#include "planning/command/summary.hpp"
#include "running/shortcuts/host_only_check.hpp"
#include "running/shortcuts/overlap.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// It holds nvcc's name and the run's directory, where the note is left.
constexpr const char* k_behind_chain = "FLAGMAN_BEHIND_CHAIN";

std::string note_path(const std::string& directory) {
  return join_path(directory, "note");
}

std::string plain_nvcc_note(Status reason) {
  return "overlap: plain nvcc, because " + take_failure(std::move(reason)).message;
}

Status check_chain(const Words& chain) {
  if (chain.size() != 1 || file_name(chain.front()) != "ccache") {
    return fail("{} stands in front, and only ccache can hand a compile back", shell_line(chain));
  }
  if (!variable("CCACHE_PREFIX").empty()) {
    return fail("CCACHE_PREFIX is in use");
  }
  if (contains(own_executable(), " ")) {
    return fail("ccache cannot start {}, whose name holds a space", own_executable());
  }
  return success();
}

Job job_of(const Words& words) {
  const Command command = Command::parse(words, Dialect::nvcc);
  const CommandSummary summary = summarize(command);
  Job job = {.words = words, .dialect = Dialect::nvcc, .output = summary.output};
  if (summary.sources.size() == 1) {
    job.source = summary.sources.front().path;
  }
  return job;
}

} // namespace

std::optional<Job> try_host_only(NvccRun& nvcc, Words& notes) {
  Result<Job> job = job_without_nvcc(nvcc);
  if (!job) {
    notes.push_back(formatted("host-only: {} stays with nvcc, because {}", nvcc.job.source,
                              take_failure(job.takeError()).message));
    return std::nullopt;
  }
  notes.push_back(formatted("{} {}, because nothing in it or its headers needs nvcc",
                            k_went_to_host, nvcc.job.source));
  return std::move(*job);
}

std::optional<Outcome> try_overlap(NvccRun& nvcc, const std::function<void(uint64_t)>& note_memory,
                                   Words& notes) {
  Result<OverlapResult> result = run_overlapped(nvcc, note_memory);
  if (!result) {
    notes.push_back(plain_nvcc_note(result.takeError()));
    return std::nullopt;
  }
  notes.push_back(formatted("{} side by side", k_overlapped));
  if (result->repeated_a_step) {
    notes.back() += ", but cicc had to run again with the module id of cudafe++";
  }
  return std::move(result->outcome);
}

std::string foresee_overlap(NvccRun& nvcc, const Words& chain) {
  if (Status reason = chain.empty() ? success() : check_chain(chain)) {
    return plain_nvcc_note(std::move(reason));
  }
  if (Status reason = steps_to_overlap(nvcc).takeError()) {
    return plain_nvcc_note(std::move(reason));
  }
  return "overlap: nvcc's host and device steps run side by side if a second core is idle";
}

void overlap_behind_chain(const NvccRun& nvcc, const Words& chain, Process& process, Words& notes) {
  const auto arrange = [&]() -> Status {
    TRY_STATUS(check_chain(chain));
    TRY_STATUS(nvcc.check());
    return write_file(note_path(nvcc.directory),
                      "overlap: not needed, since ccache had the object");
  };
  if (Status reason = arrange()) {
    notes.push_back(plain_nvcc_note(std::move(reason)));
    return;
  }
  process.environment["CCACHE_PREFIX"] = own_executable();
  process.environment[k_behind_chain] =
      shell_line(Words{std::string(file_name(nvcc.job.words.front())), nvcc.directory});
}

std::string note_from_behind_chain(const std::string& directory) {
  return read_file_or_empty(note_path(directory));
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
  const Job job = job_of(words);
  std::optional<Outcome> outcome;
  {
    const HeldSignals signals;
    NvccRun nvcc(job, plain, directory, facts, signals);
    Words notes;
    outcome = try_overlap(nvcc, {}, notes);
    llvm::consumeError(write_file(note_path(directory), notes.front()));
    if (const int signal = outcome ? outcome->signal : nvcc.stopped_by) {
      die_by_signal(signal);
    }
  }
  if (!outcome) {
    return become(plain);
  }
  return outcome->exit_status;
}

} // namespace flagman
