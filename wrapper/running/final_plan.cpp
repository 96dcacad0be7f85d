#include "running/final_plan.hpp"

#include "running/chain/behind_chain.hpp"
#include "running/chain/chain.hpp"
#include "running/memory/memory_ledger.hpp"
#include "running/memory/memory_need.hpp"
#include "running/nodes/scheduler.hpp"
#include "running/shortcuts/shortcuts.hpp"
#include "running/supervisor/job_files.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// A shorter compile would spend much of its time on the way, and only strain the scheduler.
constexpr double k_least_seconds_for_a_step = 1;

Status check_can_leave_host(const Job& job, const Plan& plan, const Finishing& finishing,
                            Workspace& workspace) {
  TRY_STATUS(check_allocation(job.chain.scheduler));
  const auto names_scratch = [&](const std::string& word) {
    return contains(word, workspace.settings.scratch_directory);
  };
  if (std::ranges::any_of(job.words_to_start(), names_scratch)) {
    return fail("it needs scratch files");
  }
  if (!is_regular_file(job.source)) {
    return fail("its source is not a regular file");
  }
  if (job.output == "-" || job.dependency_file == "-" ||
      has_match(job.words, "*/dev/std* */dev/fd/* */dev/null */proc/self/*")) {
    return fail("it reads or writes a stream");
  }
  TRY_STATUS(check_any_node_will_do(job, workspace.facts));
  TRY_STATUS(check_chain_hands_over(job, workspace.facts));
  const MemoryNeed past =
      memory_need(command_of(plan, TRY(working_directory())), finishing.journal);
  if (past.seconds && *past.seconds < k_least_seconds_for_a_step) {
    return fail("it last took under a second");
  }
  return workspace.need_scratch_directory();
}

} // namespace

Result<Plan> finish_plan(Plan plan, const Finishing& finishing, Workspace& workspace) {
  // A link in the same plan has been planned for objects from nvcc.
  const bool may_leave_nvcc = finishing.speed.host_only && !plan.decision.summary.links();
  Words chain = finishing.chain;
  if (!finishing.may_leave_host) {
    take_scheduler(chain);
  }
  for (Job& job : plan.jobs) {
    const bool is_read_now = is_nvcc_compile(job) && (may_leave_nvcc || finishing.speed.overlap);
    if (is_read_now && !finishing.only_explains) {
      TRY_STATUS(workspace.need_scratch_directory());
      TRY_STATUS(prepare_files(job));
    }
    if (may_leave_nvcc && is_nvcc_compile(job)) {
      TRY_STATUS(plan_host_only(job, workspace, plan.notes));
    }
    choose_chain(job, chain, workspace, plan.notes);
    if (!finishing.only_explains) {
      set_up_cache(job, workspace, plan.notes);
    }
    if (!job.chain.scheduler.empty()) {
      if (Status reason = check_can_leave_host(job, plan, finishing, workspace)) {
        plan.notes.push_back(local_note(std::exchange(job.chain.scheduler, {}), std::move(reason)));
      }
    }
    if (finishing.speed.overlap && is_nvcc_compile(job)) {
      TRY_STATUS(plan_overlap(job, finishing.only_explains, workspace, plan.notes));
    }
  }
  return plan;
}

void add_decisions(Record& record, const Plan& finished) {
  const auto add_new = [](Words& known, const Words& more) {
    for (const std::string& word : more) {
      if (!has(known, word)) {
        known.push_back(word);
      }
    }
  };
  add_new(record.notes, finished.notes);
  for (size_t i = 0; i < finished.jobs.size(); ++i) {
    const Job& job = finished.jobs[i];
    if (!job.chain.words.empty() || !job.chain.scheduler.empty()) {
      record.chain = job.chain.words;
      append(record.chain, job.chain.scheduler);
    }
    add_new(record.bypassed, job.chain.bypassed);
    record.isolation = std::max(record.isolation, job.isolation.id);
    record.host_only = std::max(record.host_only, job.host_only);
    if (job.overlap == Shortcut::refused) {
      record.overlap = job.overlap; // whether it is taken shows only in the run
    }
    if (job.host_only == Shortcut::taken) {
      record.runs.resize(finished.jobs.size()); // a command that ran as asked has none
      record.runs[i] = {job.words, job.source, job.output};
    }
  }
}

Status add_forecast(Record& record, const Plan& plan, const Policy& policy, const Words& chain,
                    const std::string& journal, LiveFacts& facts) {
  if (policy.memory.kind != MemoryBudget::Kind::none) {
    record.notes.push_back(
        formatted("memory: it needs {}, and would wait for its share of {}",
                  need_text(memory_need(command_of(plan, record.directory), journal)),
                  size_text(budget_bytes(policy.memory))));
  }
  const HeldSignals signals;
  Workspace workspace(
      {.scratch_directory = new_scratch_path(record.directory), .nesting = {.depth = 1}}, facts,
      signals);
  const Finishing finishing = {
      .chain = chain, .speed = policy.speed, .journal = journal, .only_explains = true};
  add_decisions(record, TRY(finish_plan(plan, finishing, workspace)));
  if (workspace.stopped_by != 0) {
    return fail_with(128 + workspace.stopped_by, "stopped by a signal");
  }
  return success();
}

} // namespace flagman
