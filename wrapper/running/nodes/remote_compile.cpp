#include "running/nodes/remote_compile.hpp"

#include "running/chain/behind_chain.hpp"
#include "running/nodes/scheduler.hpp"
#include "running/nodes/turn.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"
#include "support/process/children.hpp"
#include "support/process/own_state.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Unlike arguments, a variable stays out of Slurm's accounts, and a lone ":" does not split it.
constexpr const char* k_handover_variable = "FLAGMAN_HANDOVER";
constexpr size_t k_longest_variable = size_t{120} * 1024;
constexpr std::string_view k_program = "handed-over-compile";
// A site's prolog may write to the same stream.
constexpr std::string_view k_report_mark = "\nflagman-report ";

// In seconds. A launch that has found no room by then looks whether the others still get on.
constexpr double k_first_patience = 8;
constexpr double k_most_patience = 64;
// For all the launches together, which spares Slurm's controller.
constexpr double k_seconds_between_retries = 0.25;

// Beyond this, make would misjudge the dates of a node's files.
constexpr double k_most_skew_seconds = 1;

// A node may lack a header, a library or a licence that this host has.
constexpr auto k_signs_of_a_lack = std::to_array<std::string_view>(
    {"no such file", "not found", "cannot open", "can't open", "error in opening", "licen",
     "no space left", "stale file handle", "permission denied", "read-only file system"});

bool may_be_nodes_fault(const Outcome& outcome) {
  const std::string messages = lower(outcome.output);
  const auto is_there = [&](std::string_view sign) { return contains(messages, sign); };
  return !outcome.succeeded() && std::ranges::any_of(k_signs_of_a_lack, is_there);
}

// The first file that is not here as it was there; empty if there is none.
std::string first_difference(const Variables& digests) {
  for (const auto& [path, expected] : digests) {
    if (digest_of_file(path) != expected) {
      // NFS keeps "no such file" until the directory is opened again.
      list_directory(absolute_path(".", parent_path(path)));
      if (digest_of_file(path) != expected) {
        return path;
      }
    }
  }
  return "";
}

// The outcome's output has the scheduler's messages.
Result<Outcome> run_step(Process step, Handover& handover, const File& output,
                         Workspace& workspace) {
  handover.clock = now();
  const std::string text = text_of(handover);
  if (text.size() > k_longest_variable) {
    return fail("its command is too long to hand over");
  }
  step.environment[k_handover_variable] = std::string(trim(text));
  step.output = output.descriptor();
  step.capture = Capture::everything;
  step.leaves_group = true; // srun ends its step on any signal but SIGKILL
  Outcome outcome = TRY(run(step, workspace.signals));
  if (outcome.interrupted) {
    workspace.stopped_by = outcome.signal;
    return fail("flagman was asked to stop");
  }
  return outcome;
}

Status wait_to_retry(Workspace& workspace) {
  const Turn turn("retries", 1, workspace);
  if (workspace.stopped_by == 0) {
    workspace.stopped_by = sleep_unless_stopped(k_seconds_between_retries, workspace.signals);
  }
  return workspace.stopped_by == 0 ? success() : fail("flagman was asked to stop");
}

Result<Handback> await_report(Handover& handover, const Process& compiler, const std::string& name,
                              Workspace& workspace) {
  const Words program = {own_executable(), "--", std::string(k_program)};
  double patience = k_first_patience;
  double last_look = now();
  while (true) {
    Allocation before(handover.job.chain.scheduler, handover.run);
    TRY_STATUS(before.check_is_open());
    Process step = before.step_for(handover.need, name, program);
    step.environment.insert(compiler.environment.begin(), compiler.environment.end());
    const File output = TRY(File::in_memory());
    const std::string messages = TRY(run_step(std::move(step), handover, output, workspace)).output;
    const std::string printed = TRY(read_file(output.path()));
    if (auto report = read_handback(llvm::StringRef(printed).split(k_report_mark).second)) {
      return std::move(*report);
    }
    Allocation after(handover.job.chain.scheduler, handover.run);
    if (!found_no_room(messages)) {
      after.note_failure(messages);
      return fail("its step gave no report{}{}", messages.empty() ? "" : ": ",
                  first_line(messages));
    }
    TRY_STATUS(wait_to_retry(workspace));
    if (now() > last_look + patience) {
      after.close_if_stalled();
      patience = std::min(2 * patience, k_most_patience);
      last_look = now();
    }
  }
}

Status check_report(Handback& report, Allocation& allocation) {
  allocation.note_step(report.step);
  if (report.refusal.empty() && report.end > now() + k_most_skew_seconds) {
    report.refusal = "has a clock that is ahead";
    report.is_node_unfit = true;
  }
  if (report.is_node_unfit) {
    allocation.avoid(report.node);
  }
  if (!report.refusal.empty()) {
    return fail("{} {}", report.node, report.refusal);
  }
  if (was_killed(report.outcome)) {
    return fail("it was killed on {}, perhaps for its memory", report.node);
  }
  if (may_be_nodes_fault(report.outcome)) {
    return fail("it failed on {}, which may lack something", report.node);
  }
  if (const std::string path = first_difference(report.digests); !path.empty()) {
    return fail("{} does not see the same {}", report.node, path);
  }
  return success();
}

Status check_view(const Handover& handover, LiveFacts& facts, Handback& report) {
  report.is_node_unfit = true;
  if (now() < handover.clock - k_most_skew_seconds) {
    return fail("has a clock that is behind");
  }
  report.is_node_unfit = false;
  if (!enter_directory(handover.directory)) {
    return fail("does not see {}", handover.directory);
  }
  for (const Landmark& landmark : handover.landmarks) {
    if (!looks_the_same(landmark, look_at(landmark, handover.job, facts))) {
      report.is_node_unfit = landmark.kind == Landmark::Kind::compiler;
      return fail("{}", difference_in(landmark));
    }
  }
  return success();
}

// This process's own streams become files, so that all the rest works as it does on one host.
Status compile_and_keep_output(const Handover& handover, LiveFacts& facts, Handback& report) {
  const File messages = TRY(File::in_memory());
  const File output = TRY(File::in_memory());
  redirect(Stream::error, messages);
  redirect(Stream::out, handover.has_one_stream ? messages : output);
  const File inner = TRY(File::in_memory());
  Nesting nesting = Nesting::inherited();
  nesting.report = nesting.report.empty() ? "" : inner.path(); // it named a process of that host's

  set_file_mask(handover.file_mask);
  const HeldSignals signals;
  Workspace workspace({.scratch_directory = new_scratch_path(handover.directory),
                       .environment = {{k_handover_variable, std::nullopt}},
                       .nesting = nesting},
                      facts, signals);
  Process compiler = {.path = facts.locate(handover.job.words.front()),
                      .words = handover.job.words,
                      .environment = nesting.variables(),
                      .capture = Capture::diagnostics,
                      .columns = handover.columns};
  compiler.environment[k_handover_variable] = std::nullopt;
  const std::string steps =
      handover.job.overlap == Shortcut::taken ? TRY(workspace.new_directory()) : "";
  report.start = now();
  report.outcome = TRY(compile_here(handover, compiler, steps, workspace, report));
  report.end = now();
  if (report.outcome.interrupted) {
    remove_nvccs_files(temporary_directory(), report.outcome.stopped);
    return fail("had its step cancelled");
  }
  report.outcome.output = TRY(read_file(messages.path()));
  report.standard_output = TRY(read_file(output.path()));
  report.inner_report = TRY(read_file(inner.path()));
  if (report.outcome.succeeded()) {
    report.digests =
        TRY(digests_after(handover.job, handover.results, handover.directory, workspace));
  }
  return success();
}

} // namespace

Result<Handback> compile_on_node(Handover handover, const Process& compiler,
                                 const std::string& name, Workspace& workspace) {
  const Words scheduler = handover.job.chain.scheduler;
  const Turn turn("steps", most_steps(scheduler), workspace);
  if (workspace.stopped_by != 0) {
    return fail("flagman was asked to stop");
  }
  handover.directory = TRY(working_directory());
  handover.landmarks =
      landmarks_of(handover.job, compiler.words, handover.directory, workspace.facts);
  handover.results = results_of(handover.job, handover.directory);
  handover.job.words = compiler.words;
  handover.columns = columns_of_error_stream();
  handover.file_mask = file_mask();
  handover.has_one_stream = streams_lead_to_one_place();

  Handback report = TRY(await_report(handover, compiler, name, workspace));
  Allocation allocation(scheduler, handover.run);
  TRY_STATUS(check_report(report, allocation));
  pass_on(Stream::out, std::exchange(report.standard_output, ""));
  TRY_STATUS(flush_output());
  pass_on(Stream::error, std::exchange(report.outcome.output, ""));
  if (const std::optional<File> outer =
          optional_of(File::open(Nesting::inherited().report, File::Mode::append))) {
    llvm::consumeError(outer->write(report.inner_report));
  }
  report.digests.clear();
  report.notes.push_back(formatted("{}: it ran on {}", file_name(scheduler.front()), report.node));
  return report;
}

bool is_on_node(const Words& words) {
  return words.front() == k_program && find_variable(k_handover_variable);
}

Result<int> run_on_node(LiveFacts& facts) {
  const std::optional<Handover> handover = read_handover(variable(k_handover_variable));
  if (!handover || handover->job.words.empty()) {
    return fail("cannot read {}", k_handover_variable);
  }
  const File output = redirect(Stream::out, TRY(File::in_memory()));
  // Under Flux, Slurm's variables are those of the node that the build runs on.
  const bool is_slurms = find_variable("SLURMD_NODENAME") && !find_variable("FLUX_JOB_ID");
  Handback report = {.node = is_slurms ? variable("SLURMD_NODENAME") : host_name(),
                     .step = variable("SLURM_STEP_ID")};
  Status status = check_view(*handover, facts, report);
  if (!status) {
    status = compile_and_keep_output(*handover, facts, report);
  }
  if (status) {
    report.refusal = take_failure(std::move(status)).message;
  }
  TRY_STATUS(output.write(std::string(k_report_mark) + text_of(report)));
  return 0;
}

} // namespace flagman
