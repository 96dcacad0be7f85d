#include "running/nodes/on_node.hpp"

#include "running/chain/behind_chain.hpp"
#include "running/nodes/node_variables.hpp"
#include "running/nodes/used_paths.hpp"
#include "support/process/own_state.hpp"
#include "support/workplace.hpp"

namespace flagman {
namespace {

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
  Workspace workspace({.scratch_directory = new_scratch_path(handover.directory)}, facts, signals);
  const Process compiler = {.path = facts.locate(handover.job.words.front()),
                            .words = handover.job.words,
                            .environment = nesting.variables(),
                            .capture = Capture::diagnostics,
                            .columns = handover.columns};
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
  return success();
}

Status compile_under_watch(const Handover& handover, LiveFacts& facts, Handback& report) {
  const File written = TRY(File::in_memory());
  const auto compile = [&] {
    if (Status failure = compile_and_keep_output(handover, facts, report)) {
      report.refusal = take_failure(std::move(failure)).message;
    }
    llvm::consumeError(written.write(text_of(report)));
  };
  UsedPaths used;
  if (Status gap = watch_paths(compile, [&](const PathUse& use) { used.add(use); })) {
    report.is_node_unfit = true;
    return fail("cannot tell which files a compiler reads: {}",
                take_failure(std::move(gap)).message);
  }
  std::optional<Handback> done = read_handback(TRY(read_file(written.path())));
  if (!done) {
    return fail("had its step cancelled");
  }
  report = std::move(*done);
  report.landmarks = used.landmarks();
  report.new_files = used.new_files();
  return success();
}

Status check_and_compile(const Handover& handover, Handback& report) {
  if (now() < handover.clock - k_most_skew_seconds) {
    report.is_node_unfit = true;
    return fail("has a clock that is behind");
  }
  LiveFacts facts;
  TRY_STATUS(compare_landmarks(handover.landmarks, handover.job, facts));
  return compile_under_watch(handover, facts, report);
}

} // namespace

bool is_on_node(const Words& words) {
  return words.front() == k_node_program && find_variable(k_handover_variable);
}

Result<int> run_on_node() {
  const std::optional<Handover> handover = read_handover(variable(k_handover_variable));
  if (!handover || handover->job.words.empty()) {
    return fail("cannot read {}", k_handover_variable);
  }
  const File output = redirect(Stream::out, TRY(File::in_memory()));
  TRY_STATUS(output.write("\n")); // the step has started, so the next compile may ask for one
  // Under Flux, Slurm's variables are those of the node that the build runs on.
  const bool is_slurms = find_variable("SLURMD_NODENAME") && !find_variable("FLUX_JOB_ID");
  Handback report = {.node = is_slurms ? variable("SLURMD_NODENAME") : host_name(),
                     .step = variable("SLURM_STEP_ID")};
  const auto work = [&] {
    if (Status failure = check_and_compile(*handover, report)) {
      report.refusal = take_failure(std::move(failure)).message;
      report.is_node_unfit |= report.refusal == k_another_compiler;
    }
  };
  Workplace as_on_host(handover->directory, variables_on_node(own_variables()));
  if (llvm::errorToBool(as_on_host.enter(work))) {
    report.refusal = "does not see " + handover->directory;
  }
  TRY_STATUS(output.write(std::string(k_report_mark) + text_of(report)));
  return 0;
}

} // namespace flagman
