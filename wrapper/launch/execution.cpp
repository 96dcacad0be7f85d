#include "launch/execution.hpp"

#include "inspecting/diagnose/failure_notes.hpp"
#include "launch/decision_log.hpp"
#include "launch/fortran_guard.hpp"
#include "launch/stamping.hpp"
#include "planning/command/response_files.hpp"
#include "planning/plan/isolation.hpp"
#include "planning/toolchain/link_inputs.hpp"
#include "running/chain/cache_in_front.hpp"
#include "running/chain/chain.hpp"
#include "running/final_plan.hpp"
#include "running/isolation/link_checks.hpp"
#include "running/supervisor/dependency_file.hpp"
#include "running/supervisor/job_files.hpp"
#include "state/departures.hpp"
#include "state/git_commit.hpp"
#include "state/journal.hpp"
#include "state/recorder.hpp"
#include "state/redaction.hpp"
#include "support/console.hpp"

#include <algorithm>

namespace flagman {
namespace {

class Executor {
public:
  Executor(const Plan& plan, const std::string& scratch, const Execution& execution,
           PlaceInBuild& place, LiveFacts& facts)
      : m_plan(plan), m_scratch(scratch), m_execution(execution), m_request(execution.request),
        m_place(place), m_facts(facts),
        m_reports(!place.journal.empty() ||
                  (!execution.nesting.report.empty() && !m_request.from_nvcc)) {}

  Result<Outcome> execute() {
    if (m_reports) {
      m_record = record_of(m_request, m_plan, m_execution.policy, m_facts);
    }
    TRY_STATUS(check_freshness());
    TRY_STATUS(check_link());
    const HeldSignals signals;
    m_record.start = now();
    Outcome outcome = TRY(run_jobs(signals));
    if (outcome.succeeded()) {
      TRY_STATUS(mark_preprocessed(m_plan));
    } else {
      note_trouble(keep_rules_in_dependency_file());
      TRY_STATUS(print_cause(outcome));
    }
    log_outcome(m_record, outcome);
    if (m_reports) {
      note_trouble(store_record(), "; this command is not recorded");
    }
    if (!m_troubles.empty()) {
      report_warning(join(m_troubles, "; "));
    }
    return outcome;
  }

private:
  Status check_freshness() {
    if (!m_place.sweep || is_step_of_cache_in_front()) {
      return success();
    }
    const Sweep& sweep = *m_place.sweep;
    const Decision& decision = m_plan.decision;
    m_record.freshness = footprint_of(m_request, m_plan, m_execution.policy, sweep.run,
                                      m_execution.invocation.stands_in_for, m_facts);
    m_record.freshness.journal = sweep.journal;
    m_record.wrapper =
        optional_of(expand_response_files(sweep.run.mpi_wrapper, Dialect::gcc, m_request.directory))
            .value_or(Expansion{})
            .words;
    if (has_cache_in_front()) {
      m_record.freshness.arrival.emplace_back(k_behind_cache);
    }
    if (!dependency_file(decision.asked, decision.summary).empty()) {
      m_record.freshness.prerequisites = m_place.rule_files;
    }
    // Each launch would pay for the search, so a few speak for their run.
    if (decision.summary.links() || TRY(check_before_compile(m_record, sweep))) {
      m_record.commit = commit_of_sources(m_record, sweep);
      m_record.departed = departed_outputs(sweep);
    }
    return decision.summary.links() ? check_before_link(m_record, inputs_of_link(), sweep)
                                    : success();
  }

  Words inputs_of_link() const {
    const Decision& decision = m_plan.decision;
    return decision.summary.links()
               ? link_inputs(decision.parts.back().command, m_request.directory, m_facts)
               : Words{};
  }

  Status check_link() const {
    if (!m_place.is_real_work || !m_plan.decision.summary.links() ||
        std::ranges::none_of(m_execution.policy.rules, may_be_bold)) {
      return success();
    }
    return check_bold_offers(inputs_of_link());
  }

  Result<Outcome> run_jobs(const HeldSignals& signals) {
    for (const Job& job : m_plan.jobs) {
      trace(m_execution.invocation, job.words, m_plan.decision.parts.front().toolchain.rewrite);
    }
    const File report = open_report();
    Workspace workspace(workspace_settings(report), m_facts, signals);
    const Plan finished = TRY(finish_plan(m_plan, finishing(), workspace));
    Supervisor supervisor(supervisor_settings(), workspace);
    Outcome outcome = TRY(m_place.trial ? m_place.trial->run(finished, supervisor, m_facts)
                                        : supervisor.run_plan(finished));
    TRY_STATUS(finish_unity_parts(m_plan, outcome.succeeded()));
    m_record.wall_seconds = now() - m_record.start;
    if (outcome.succeeded() && is_step_of_cache_in_front()) {
      m_reports = false;
      TRY_STATUS(reveal_hidden_inputs(m_plan, m_execution.policy, workspace));
      return outcome;
    }
    append(m_troubles, supervisor.troubles);
    if (m_reports) {
      supervisor.complete(m_record, finished);
      add_outcome(m_record, outcome);
      add_inner_report(m_record, report ? optional_of(report.read()).value_or("") : "");
      add_members(m_record, m_plan.decision.asked, m_facts);
      redact(m_record.rules, m_execution.policy);
    }
    if (outcome.succeeded() && m_place.sweep) {
      stamp_if_asked(*m_place.sweep);
      add_outputs(m_record, m_plan.decision.summary);
    }
    return outcome;
  }

  void stamp_if_asked(const Sweep& sweep) {
    const Policy& policy = m_execution.policy;
    if (policy.stamps && m_plan.decision.summary.stage == Stage::link) {
      m_record.freshness.arrival.emplace_back(k_asked_for_stamp);
      note_trouble(stamp_program(m_record, m_plan.decision.parts.back().command, sweep,
                                 policy.project_file, m_facts),
                   "; it has no stamp");
    }
  }

  // Where a flagman behind a wrapper tells this one what really ran. Closed if there can be none.
  File open_report() const {
    const Driver* driver = m_plan.decision.asked.driver;
    const bool may_have_inner = driver == nullptr || driver->family == Family::unknown ||
                                contains(m_request.words.front(), "/.flagman/bin/");
    if (!m_reports || !may_have_inner) {
      return {};
    }
    return optional_of(File::in_memory()).value_or(File());
  }

  Workspace::Settings workspace_settings(const File& report) const {
    Nesting nesting = m_execution.nesting.for_child(m_request.from_nvcc);
    nesting.report = report ? report.path() : "";
    return {m_scratch, m_execution.environment, nesting};
  }

  Finishing finishing() const {
    const Policy& policy = m_execution.policy;
    const Nesting& inherited = m_execution.nesting;
    return {.chain = merge_chains(m_execution.invocation.chain,
                                  inherited.depth == 0 ? policy.chain : inherited.chain),
            .speed = m_place.is_real_work ? policy.speed : Speedups{},
            // A flagman above leaves the scheduler in the chain only for real work.
            .may_leave_host = (m_place.is_real_work || inherited.depth > 0) && !m_request.from_nvcc,
            .journal = m_place.journal};
  }

  Supervisor::Settings supervisor_settings() const {
    Supervisor::Settings settings = {.rule_files = m_place.rule_files, .capture = Capture::nothing};
    settings.run = m_place.sweep ? m_place.sweep->run.id : "";
    if (m_place.is_real_work) {
      settings.capture = Capture::diagnostics;
      settings.memory = m_execution.policy.memory;
      settings.journal = m_place.journal;
    }
    return settings;
  }

  bool is_step_of_cache_in_front() const {
    return m_plan.decision.summary.stage == Stage::preprocess && !m_request.from_nvcc &&
           has_cache_in_front();
  }

  // GCC writes this file for a compile that fails, and leaves the old object. Without the rules in
  // it, the next make would find that object up to date.
  Status keep_rules_in_dependency_file() const {
    const std::string path = dependency_file(m_plan.decision.asked, m_plan.decision.summary);
    const Words& rule_files = m_place.rule_files;
    if (path.empty() || path.starts_with("/dev/") || rule_files.empty()) {
      return success();
    }
    const auto add_rules = [&](std::string text) {
      return with_dependencies(std::move(text), rule_files);
    };
    return edit_dependency_file(path, add_rules).takeError();
  }

  Status print_cause(const Outcome& outcome) const {
    if (outcome.output.empty()) {
      return success();
    }
    const Policy& policy = m_execution.policy;
    const MatchContext context =
        context_of(m_plan.decision.parts.front(), m_request, policy, m_facts);
    Words notes = notes_on_private_copies(inputs_of_link(), outcome.output);
    if (notes.empty()) {
      notes = TRY(notes_on_failure(policy, context, outcome));
    }
    append(notes, notes_on_edits(m_record.rules, outcome.output));
    std::ranges::for_each(notes, report_note);
    return success();
  }

  Status store_record() const {
    if (!m_place.journal.empty()) {
      Status stored = append_record(m_place.journal, m_record);
      // Whoever has asked for neither records nor rules need not hear that HOME is read-only.
      if (is_spare_journal(m_place.journal) && m_record.rule_files.empty()) {
        llvm::consumeError(std::move(stored));
        return success();
      }
      return stored;
    }
    // Without the report the outer record only lacks detail, as under a wrapper that changes user.
    const std::optional<File> report =
        optional_of(File::open(m_execution.nesting.report, File::Mode::append));
    return report ? report->write(record_line(m_record)) : success();
  }

  // A fault of flagman's own must not stop the build.
  void note_trouble(Status status, std::string_view consequence = "") {
    if (status) {
      m_troubles.push_back(take_failure(std::move(status)).message.append(consequence));
    }
  }

  const Plan& m_plan;
  const std::string& m_scratch;
  const Execution& m_execution;
  const CompileRequest& m_request;
  PlaceInBuild& m_place;
  LiveFacts& m_facts;
  bool m_reports; // to the journal, or to the flagman above
  Record m_record;
  Words m_troubles;
};

} // namespace

Result<Outcome> execute(const Plan& plan, const std::string& scratch, const Execution& execution,
                        PlaceInBuild& place, LiveFacts& facts) {
  return Executor(plan, scratch, execution, place, facts).execute();
}

// Kokkos's scripts print these on standard output, where they would spoil -E and -M.
void trace(const Invocation& invocation, const Words& words, bool rewritten) {
  if (invocation.kokkos && variable_is_on("KOKKOS_DEBUG_LAUNCH_COMPILER")) {
    print_to_error(
        formatted("##### kokkos_launch_compiler executing: \"{}\"... #####\n", shell_line(words)));
  }
  if (rewritten && variable("NVCC_WRAPPER_SHOW_COMMANDS_BEING_RUN") == "1") {
    print_to_error(
        formatted("TMPDIR={} {}\n", shell_quote(temporary_directory()), shell_line(words)));
  }
}

} // namespace flagman
