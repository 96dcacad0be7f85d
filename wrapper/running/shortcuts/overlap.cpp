// Runs nvcc's steps for one object side by side, on cores that would otherwise be idle.
#include "running/chain/behind_chain.hpp"
#include "running/shortcuts/overlap_tasks.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// The job's steps. The failure says why they cannot run side by side, however idle the machine.
Result<const NvccSteps*> steps_to_overlap(NvccRun& nvcc) {
  TRY_STATUS(nvcc.check());
  const NvccSteps* steps = TRY(nvcc.steps());
  for (const NvccStep& step : steps->list) {
    if (step.kind == NvccStep::Kind::remove && !contains(step.line, nvcc.directory)) {
      return fail("nvcc would remove a file outside its temporary directory");
    }
  }
  return steps;
}

std::string plain_nvcc_note(Status reason) {
  return "overlap: plain nvcc, because " + take_failure(std::move(reason)).message;
}

// The failure says why plain nvcc has to do the job.
Result<OverlapResult> run_overlapped(NvccRun& nvcc, CompileLength length,
                                     const std::function<void(uint64_t)>& note_memory) {
  const bool ends_last = length == CompileLength::ends_last;
  SpareCores cores(ends_last);
  TRY_STATUS(cores.check());
  const NvccSteps& steps = *TRY(steps_to_overlap(nvcc));
  pass_on(Stream::error, steps.warnings);

  OverlapTasks tasks(nvcc, steps, cores, length != CompileLength::brief);
  const TaskLimits limits = {.allow = [&](size_t count) { return cores.allow(count); },
                             .note_running = [&](size_t count) { cores.note_running(count); },
                             .note_memory = note_memory};
  Outcome outcome = TRY(run_tasks(tasks.tasks(), limits, nvcc.workspace.signals));
  outcome.output.insert(0, steps.warnings);
  if (!cores.hindrance().empty()) {
    return OverlapResult{
        Shortcut::refused,
        formatted("overlap: nvcc's steps ran one after another, because {}", cores.hindrance()),
        std::move(outcome)};
  }
  return OverlapResult{Shortcut::taken,
                       "overlap: nvcc's host and device steps ran side by side" + tasks.remarks() +
                           (ends_last ? "; the records show that this file ends last" : ""),
                       std::move(outcome)};
}

} // namespace

Status plan_overlap(Job& job, bool only_explains, Workspace& workspace, Words& notes) {
  NvccRun nvcc = TRY(NvccRun::of(job, workspace));
  const auto check = [&]() -> Status {
    // Another launcher, such as that of a container, may not be able to start flagman.
    const Words& chain = job.chain.words;
    if (!chain.empty() && (chain.size() != 1 || file_name(chain.front()) != "ccache")) {
      return fail("{} stands in front, and only ccache can hand a compile back", shell_line(chain));
    }
    TRY_STATUS(check_chain_hands_over(job, workspace.facts));
    return only_explains ? steps_to_overlap(nvcc).takeError() : nvcc.check();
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

OverlapResult try_overlap(NvccRun& nvcc, CompileLength length,
                          const std::function<void(uint64_t)>& note_memory) {
  Result<OverlapResult> result = run_overlapped(nvcc, length, note_memory);
  return result ? std::move(*result) : OverlapResult{.note = plain_nvcc_note(result.takeError())};
}

} // namespace flagman
