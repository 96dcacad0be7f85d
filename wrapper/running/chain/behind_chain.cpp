#include "running/chain/behind_chain.hpp"

#include "planning/command/quoting.hpp"
#include "running/chain/chain.hpp"
#include "running/memory/memory_ledger.hpp"
#include "running/nodes/remote_compile.hpp"
#include "running/nodes/scheduler.hpp"
#include "running/nodes/turn.hpp"
#include "running/shortcuts/shortcuts.hpp"
#include "support/paths.hpp"
#include "support/process/cores.hpp"

namespace flagman {
namespace {

// It holds the compiler's name, and the directory of the two files.
constexpr const char* k_behind_chain = "FLAGMAN_BEHIND_CHAIN";

bool has_ccache(const Job& job) {
  return std::ranges::count(job.chain.words, "ccache", file_name) > 0;
}

// The build's -j is meant for many nodes, and would swamp this one.
Result<Outcome> compile_in_turn(const Handover& handover, const Process& compiler,
                                const std::string& directory, Workspace& workspace,
                                Handback& handback) {
  const Turn turn("cores", handover.run, usable_cores(), workspace);
  std::optional<MemoryLedger> ledger;
  if (handover.budget.kind != MemoryBudget::Kind::none && workspace.stopped_by == 0) {
    ledger = optional_of(MemoryLedger::join(handover.budget));
  }
  if (ledger) {
    workspace.stopped_by =
        TRY(ledger->wait_for(handover.need.bytes, handover.job.source, workspace.signals));
  }
  handback.start = now();
  return compile_here(handover, compiler, directory, workspace, handback);
}

Result<Outcome> carry_out(const Handover& handover, const Process& compiler,
                          const std::string& directory, Workspace& workspace, Handback& handback) {
  const Words& scheduler = handover.job.chain.scheduler;
  if (scheduler.empty()) {
    return compile_here(handover, compiler, directory, workspace, handback);
  }
  Result<Handback> remote =
      compile_on_node(handover, compiler, std::string(file_name(directory)), workspace);
  if (remote) {
    handback = std::move(*remote);
    return handback.outcome;
  }
  std::string note = local_note(scheduler, remote.takeError());
  if (workspace.stopped_by != 0) {
    return Outcome{.signal = workspace.stopped_by, .interrupted = true};
  }
  handback.notes.push_back(std::move(note));
  return compile_in_turn(handover, compiler, directory, workspace, handback);
}

} // namespace

Status check_chain_hands_over(const Job& job, LiveFacts& facts) {
  for (const std::string& word : job.chain.words) {
    if (is_cache_or_distributor(word) && file_name(word) != "ccache") {
      return fail("{} stands in front, and only ccache can hand a compile back", word);
    }
  }
  if (has_ccache(job) && !TRY(ccache_settings(job, facts)).value("prefix_command").empty()) {
    return fail("ccache's prefix_command is in use");
  }
  if (has_ccache(job) && contains(own_executable(), " ")) {
    return fail("ccache cannot start {}, whose name holds a space", own_executable());
  }
  return success();
}

Status hand_over_behind(const Handover& handover, const std::string& directory, Process& compiler) {
  compiler.environment[k_behind_chain] =
      shell_line(Words{std::string(file_name(compiler.words.front())), directory});
  if (has_ccache(handover.job)) {
    compiler.environment["CCACHE_PREFIX"] = own_executable();
  } else {
    compiler.path = own_executable();
    compiler.words.insert(compiler.words.begin(), {compiler.path, "--"});
  }
  return write_file(directory + "/handover", text_of(handover));
}

std::optional<Handback> handback_in(const std::string& directory) {
  return read_handback(read_file_or_empty(directory + "/handback"));
}

// A flagman that ccache starts to preprocess, through some wrapper, inherits the variable too.
bool is_behind_chain(const Words& words) {
  const Words told = split_shell_words(variable(k_behind_chain));
  return told.size() == 2 && told.front() == file_name(words.front());
}

Result<int> run_behind_chain(const Words& words, LiveFacts& facts) {
  const std::string directory = split_shell_words(variable(k_behind_chain)).back();
  std::optional<Handover> handover = read_handover(TRY(read_file(directory + "/handover")));
  if (!handover) {
    return fail("cannot read what was handed over in {}", directory);
  }
  const Process compiler = {.path = facts.locate(words.front()),
                            .words = words,
                            .environment = {{k_behind_chain, std::nullopt}},
                            .product = handover->job.output};
  if (handover->job.overlap == Shortcut::taken) {
    handover->job.words = words; // ccache may have changed them
  }
  const HeldSignals signals;
  Workspace workspace({}, facts, signals);
  Handback handback;
  const Outcome outcome = TRY(carry_out(*handover, compiler, directory, workspace, handback));
  llvm::consumeError(write_file(directory + "/handback", text_of(handback)));
  if (outcome.signal != 0) {
    die_by_signal(outcome.signal);
  }
  return outcome.exit_status;
}

Result<Outcome> compile_here(const Handover& handover, const Process& compiler,
                             const std::string& directory, Workspace& workspace,
                             Handback& handback) {
  std::optional<Outcome> outcome;
  if (handover.job.overlap == Shortcut::taken) {
    NvccRun nvcc(handover.job, compiler, directory, workspace);
    OverlapResult result = try_overlap(nvcc, handover.length, {});
    handback.overlap = result.overlap;
    handback.notes.push_back(std::move(result.note));
    outcome = std::move(result.outcome);
  }
  if (workspace.stopped_by != 0) {
    return Outcome{.signal = workspace.stopped_by, .interrupted = true};
  }
  if (outcome) {
    return std::move(*outcome);
  }
  return run(compiler, workspace.signals);
}

} // namespace flagman
