#include "running/shortcuts/shortcuts.hpp"

#include "planning/command/quoting.hpp"
#include "planning/command/summary.hpp"
#include "running/chain/chain.hpp"
#include "running/shortcuts/host_only_check.hpp"
#include "running/shortcuts/overlap.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// It holds nvcc's name and the run's directory, where the report is left.
constexpr const char* k_behind_chain = "FLAGMAN_BEHIND_CHAIN";

std::string report_path(const std::string& directory) {
  return join_path(directory, "report");
}

void leave_report(const std::string& directory, Shortcut overlap, std::string_view note) {
  llvm::consumeError(
      write_file(report_path(directory), formatted("{}\n{}", name_of(overlap), note)));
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

Status plan_host_only(Job& job, Workspace& workspace, Words& notes) {
  NvccRun nvcc = TRY(NvccRun::of(job, workspace));
  Result<Job> for_host = job_without_nvcc(nvcc);
  if (!for_host) {
    job.host_only = Shortcut::refused;
    notes.push_back(formatted("host-only: {} stays with nvcc, because {}", job.source,
                              take_failure(for_host.takeError()).message));
    return success();
  }
  job = std::move(*for_host);
  job.host_only = Shortcut::taken;
  notes.push_back(formatted(
      "host-only: the host compiler takes {}, because nothing in it or its headers needs nvcc",
      job.source));
  return success();
}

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
  Result<OverlapResult> result = run_overlapped(nvcc, note_memory);
  if (!result) {
    leave_report(nvcc.directory, Shortcut::refused, plain_nvcc_note(result.takeError()));
    return std::nullopt;
  }
  std::string note = "overlap: nvcc's host and device steps ran side by side";
  if (result->repeated_a_step) {
    note += ", but cicc had to run again with the module id of cudafe++";
  }
  leave_report(nvcc.directory, Shortcut::taken, note);
  return std::move(result->outcome);
}

void overlap_behind_chain(const Job& job, const std::string& directory, Process& process) {
  process.environment["CCACHE_PREFIX"] = own_executable();
  process.environment[k_behind_chain] =
      shell_line(Words{std::string(file_name(job.words.front())), directory});
}

OverlapReport overlap_report(const std::string& directory) {
  const std::string text = read_file_or_empty(report_path(directory));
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
  const Job job = job_of(words);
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
