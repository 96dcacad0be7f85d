#include "running/nodes/remote_compile.hpp"

#include "running/chain/behind_chain.hpp"
#include "running/nodes/node_variables.hpp"
#include "running/nodes/on_node.hpp"
#include "running/nodes/scheduler.hpp"
#include "running/nodes/turn.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"
#include "support/process/children.hpp"
#include "support/process/own_state.hpp"

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_longest_variable = size_t{120} * 1024;

// In seconds. A launch that has found no room by then looks whether the others still get on.
constexpr double k_first_patience = 8;
constexpr double k_most_patience = 64;
// Some refusals come at once.
constexpr double k_least_seconds_between_requests = 0.25;

// The outcome's output has the scheduler's messages. `request` ends when the step has started.
Result<Outcome> run_step(Process step, Handover& handover, const File& output,
                         std::optional<Turn>& request, Workspace& workspace) {
  handover.clock = now();
  const std::string text = text_of(handover);
  if (text.size() > k_longest_variable) {
    return fail("its command is too long to hand over");
  }
  step.environment[k_handover_variable] = std::string(trim(text));
  step.output = output.descriptor();
  step.capture = Capture::everything;
  step.leaves_group = true; // srun ends its step on any signal but SIGKILL
  Children children(workspace.signals);
  TRY_STATUS(children.start(0, step));
  std::optional<Children::Ended> ended;
  while (!ended) {
    if (request && TRY(output.status()).size > 0) {
      request.reset();
    }
    ended = children.wait();
  }
  if (ended->outcome.interrupted) {
    workspace.stopped_by = ended->outcome.signal;
    return fail("flagman was asked to stop");
  }
  return std::move(ended->outcome);
}

Result<Handback> await_report(Handover& handover, const Process& compiler, const std::string& name,
                              Workspace& workspace) {
  const Words program = {own_executable(), "--", std::string(k_node_program)};
  std::optional<Turn> request(std::in_place, "requests", handover.run,
                              most_requests(handover.job.chain.scheduler), workspace);
  double patience = k_first_patience;
  double last_look = now();
  while (workspace.stopped_by == 0) {
    Allocation before(handover.job.chain.scheduler, handover.run);
    TRY_STATUS(before.check_is_open());
    Process step = before.step_for(handover.need, name, program);
    step.environment.merge(copies_for_node(compiler.environment));
    step.product = compiler.product;
    const File output = TRY(File::in_memory());
    const std::string messages =
        TRY(run_step(std::move(step), handover, output, request, workspace)).output;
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
    if (now() > last_look + patience) {
      after.close_if_stalled();
      patience = std::min(2 * patience, k_most_patience);
      last_look = now();
    }
    workspace.stopped_by = sleep_unless_stopped(
        handover.clock + k_least_seconds_between_requests - now(), workspace.signals);
  }
  return fail("flagman was asked to stop");
}

// If the host's compile then fails, the next build must not find the node's results.
void discard_results(const Job& job, const Handback& report) {
  discard_output(job.output);
  for (const Landmark& landmark : report.landmarks) {
    if (has(report.new_files, landmark.path) &&
        looks_the_same(landmark, look_at_path(landmark.kind, landmark.path))) {
      remove_file(landmark.path);
    }
  }
}

Status check_report(Handback& report, const Handover& handover, LiveFacts& facts) {
  Allocation allocation(handover.job.chain.scheduler, handover.run);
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
  // A node may lack memory, room, a right or a licence, and Slurm may have ended the compiler.
  if (!report.outcome.succeeded()) {
    return fail("it failed on {}", report.node);
  }
  if (Status difference = compare_landmarks(report.landmarks, handover.job, facts)) {
    return fail("{} {}", report.node, take_failure(std::move(difference)).message);
  }
  return success();
}

} // namespace

Result<Handback> compile_on_node(Handover handover, const Process& compiler,
                                 const std::string& name, Workspace& workspace) {
  const Words scheduler = handover.job.chain.scheduler;
  const Turn turn("steps", handover.run, most_steps(scheduler), workspace);
  if (workspace.stopped_by != 0) {
    return fail("flagman was asked to stop");
  }
  handover.directory = TRY(working_directory());
  handover.landmarks =
      landmarks_of(handover.job, compiler.words, handover.directory, workspace.facts);
  handover.job.words = compiler.words;
  handover.columns = columns_of_error_stream();
  handover.file_mask = file_mask();
  handover.has_one_stream = streams_lead_to_one_place();

  Result<Handback> awaited = await_report(handover, compiler, name, workspace);
  if (!awaited) {
    discard_results(handover.job, {});
    return awaited;
  }
  Handback& report = *awaited;
  if (Status objection = check_report(report, handover, workspace.facts)) {
    discard_results(handover.job, report);
    return objection;
  }
  pass_on(Stream::out, std::exchange(report.standard_output, ""));
  TRY_STATUS(flush_output());
  pass_on(Stream::error, std::exchange(report.outcome.output, ""));
  if (const std::optional<File> outer =
          optional_of(File::open(Nesting::inherited().report, File::Mode::append))) {
    llvm::consumeError(outer->write(report.inner_report));
  }
  report.landmarks.clear();
  report.new_files.clear();
  report.notes.push_back(formatted("{}: it ran on {}", file_name(scheduler.front()), report.node));
  return awaited;
}

} // namespace flagman
