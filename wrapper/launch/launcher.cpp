#include "launch/launcher.hpp"

#include "launch/build_tree.hpp"
#include "launch/cache_in_front.hpp"
#include "launch/failure_notes.hpp"
#include "launch/fortran_guard.hpp"
#include "launch/recorder.hpp"
#include "record/journal.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"
#include "support/process_tree.hpp"

#include <algorithm>
#include <cstdlib>

namespace flagman {
namespace {

// Kokkos's scripts print these on standard output, where they would spoil -E and -M.
void trace(const Call& call, const Words& words, bool rewritten) {
  if (call.kokkos && variable_is_on("KOKKOS_DEBUG_LAUNCH_COMPILER")) {
    print_to_error(
        formatted("##### kokkos_launch_compiler executing: \"{}\"... #####\n", shell_line(words)));
  }
  if (rewritten && variable("NVCC_WRAPPER_SHOW_COMMANDS_BEING_RUN") == "1") {
    print_to_error(
        formatted("TMPDIR={} {}\n", shell_quote(temporary_directory()), shell_line(words)));
  }
}

// For what is not a compile or a link: no rules, no record, and no process left in between.
Status hand_over(const Call& call, Words words, VariableEdits environment, LiveFacts& facts) {
  trace(call, words, false);
  const std::string& path = facts.locate(words.front());
  if (path.empty()) {
    return fail_with(k_exit_not_found, formatted("cannot find {}{}", words.front(),
                                                 contains(words.front(), "/") ? "" : " on PATH"));
  }
  if (contains(variable("PATH"), "/.flagman/bin")) {
    words.front() = path;
  }
  return become({.path = path, .words = std::move(words), .environment = std::move(environment)});
}

// An MPI wrapper that is the compiler behind this role must not lead back to the role.
VariableEdits loop_breakers(const Call& call) {
  VariableEdits edits;
  for (const Driver& driver : call.role == Role::launcher && !call.own_wrapper
                                  ? std::span<const Driver>()
                                  : driver_table()) {
    for (const std::string& name : split(driver.is_mpi_wrapper() ? driver.variables : "", " ")) {
      const std::string value = variable(name);
      if (call.own_wrapper
              ? file_name(value) == "nvcc_wrapper"
              : call.role == Role::compiler && role_of(file_name(value)) == Role::compiler) {
        edits[name] = std::nullopt;
      }
    }
  }
  return edits;
}

// Meson knows no compiler by nvcc's banner, and Kokkos's makefiles are misled by any other.
bool meson_asks_for_version(const Request& request) {
  if (!request.own_wrapper || request.words.size() != 2 || request.words.back() != "--version") {
    return false;
  }
  return std::ranges::any_of(ancestors(2), [](const Ancestor& ancestor) {
    const Words words = ancestor.command();
    return std::ranges::any_of(
        std::span(words).first(std::min<size_t>(words.size(), 3)),
        [](const std::string& word) { return file_name(word).starts_with("meson"); });
  });
}

class Launch {
public:
  explicit Launch(const Call& call)
      : m_call(call), m_nesting(Nesting::inherited()), m_environment(loop_breakers(call)),
        m_facts(query_environment()) {}

  Result<int> run() {
    if (m_nesting.depth >= Nesting::k_max_depth) {
      return fail(
          "{} leads back to flagman again and again; check FLAGMAN_CXX, OMPI_CXX, MPICH_CXX and "
          "NVCC_WRAPPER_DEFAULT_COMPILER",
          m_call.words.front());
    }
    if (is_build_tool(m_call.words.front())) {
      return pass_on({});
    }
    TRY_STATUS(read_request());
    const Command command =
        Command::parse(m_request.words, m_facts.dialect_of(m_request.words.front()));
    const Shape shape = shape_of(command);
    const bool compiles = is_compiler_command(command, shape) ||
                          (m_call.role == Role::compiler && shape.stage != Stage::query);
    if (!compiles && !m_call.own_wrapper && !(m_call.kokkos && depends_on_kokkos(command))) {
      return pass_on(command.driver != nullptr ? child_environment() : VariableEdits{});
    }
    if (compiles && m_nesting.depth == 0) {
      TRY_STATUS(find_rules(command, shape));
    }
    const std::string scratch = absolute_path(
        m_request.directory, formatted("{}/flagman-{}", temporary_directory(), unique_name()));
    Plan plan = TRY(make_plan(m_request, m_policy, m_facts, scratch));
    if (plan.as_asked && m_request.words != m_call.words) {
      plan.jobs.front().launch_words = m_call.words; // with its response files
    }
    if (plan.decision.parts.front().toolchain.rewrite &&
        plan.decision.parts.front().command.find_last("--show") != nullptr) {
      return show(plan);
    }
    if (!compiles) {
      return hand_over(m_call, plan.jobs.front().words_to_start(), child_environment(), m_facts);
    }
    TRY_STATUS(voice_rules(plan));
    TRY_STATUS(check_macros_come_in_time(plan));
    const Outcome outcome = TRY(carry_out(plan, scratch));
    if (outcome.signal != 0) {
      die_by_signal(outcome.signal);
    }
    // Freeing the rules one by one would be a tenth of flagman's share of the launch.
    TRY_STATUS(flush_output());
    std::_Exit(outcome.exit_status);
  }

private:
  Nesting child_nesting() const {
    return {.depth = m_nesting.depth + 1,
            .below_nvcc = m_nesting.below_nvcc || m_request.from_nvcc};
  }

  VariableEdits child_environment() const {
    VariableEdits edits = m_environment;
    edits.merge(child_nesting().variables());
    return edits;
  }

  VariableEdits query_environment() const {
    VariableEdits edits = m_environment;
    edits.merge(Nesting{.depth = m_nesting.depth + 1}.variables());
    return edits;
  }

  Status pass_on(VariableEdits environment) {
    Words words = m_call.chain;
    std::erase_if(words, is_cache_or_distributor);
    append(words, m_call.words);
    return hand_over(m_call, std::move(words), std::move(environment), m_facts);
  }

  Status read_request() {
    m_request = TRY(make_request(m_call, TRY(working_directory()), m_facts));
    m_request.from_nvcc = m_nesting.below_nvcc || called_by_bare_nvcc();
    if (m_call.role == Role::nvcc_wrapper && m_request.from_nvcc) {
      m_request.words.insert(m_request.words.begin() + 1, "--host-only");
    } else if (meson_asks_for_version(m_request)) {
      m_request.words.back() = "--host-version";
    }
    return success();
  }

  Status find_rules(const Command& command, const Shape& shape) {
    if (variable_is_on("FLAGMAN_DISABLE")) {
      return success();
    }
    BuildTree tree = find_build_tree(m_request.directory);
    // The links that `record` made go on serving its build when they are used without it.
    if (const std::string_view home = parent_path(m_call.link_directory);
        tree.journal.empty() && file_name(home) == k_journal_name) {
      tree.journal = absolute_path(m_request.directory, home);
    }
    m_policy = TRY(policy_for(tree.project_candidates));
    // Of the several times that nvcc calls its host compiler, one makes the object or the program.
    const bool is_inner_step =
        m_request.from_nvcc &&
        (shape.only_preprocesses() || command.value_of(Meaning::input).ends_with("link.stub"));
    m_is_real_work = !is_inner_step && !is_configure_check(m_request.directory, command, shape);
    m_journal = m_is_real_work ? tree.journal : "";
    return success();
  }

  static Result<int> show(const Plan& plan) {
    Words lines;
    for (const Job& job : plan.jobs) {
      lines.push_back(shell_line(job.words));
    }
    print_line("{}", join(lines, " && "));
    return 0;
  }

  // A check that failed or warned for a rule's sake would be cached as a fact about the compiler.
  Status voice_rules(const Plan& plan) const {
    if (!m_is_real_work) {
      return success();
    }
    if (const Words denials = messages_of(plan, "deny"); !denials.empty()) {
      return fail_with(k_exit_findings, join(denials, "\n"));
    }
    std::ranges::for_each(messages_of(plan, "warn"), report_warning);
    if (variable_is_on("CCACHE_DISABLE") && variable_is_on("CCACHE_DEPEND") &&
        cache_in_front() == "ccache") {
      report_warning(
          "ccache runs in front of flagman in depend mode, where it cannot see new rules or "
          "variables; remove it there and set FLAGMAN_CHAIN=ccache");
    }
    return success();
  }

  Runner::Settings runner_settings(const std::string& scratch, const File& report) const {
    Runner::Settings settings = {
        .scratch_directory = scratch,
        .chain =
            merge_chains(m_call.chain, m_nesting.depth == 0 ? m_policy.chain : m_nesting.chain),
        .nesting = child_nesting(),
        .environment = m_environment};
    settings.nesting.report = report ? report.path() : "";
    for (const LoadedFile& file : m_policy.files) {
      settings.rule_files.push_back(file.path);
    }
    settings.capture = m_is_real_work ? Capture::diagnostics : Capture::nothing;
    return settings;
  }

  Result<Outcome> carry_out(const Plan& plan, const std::string& scratch) {
    const bool reports = !m_journal.empty() || (!m_nesting.report.empty() && !m_request.from_nvcc);
    Record record = reports ? record_of(m_request, plan, m_policy, m_facts) : Record{};
    const Driver* driver = plan.decision.asked.driver;
    const bool may_have_inner = reports && (driver == nullptr || driver->family.empty() ||
                                            contains(m_request.words.front(), "/.flagman/bin/"));
    const File report = may_have_inner ? optional_of(File::in_memory()).value_or(File()) : File();
    for (const Job& job : plan.jobs) {
      trace(m_call, job.words, plan.decision.parts.front().toolchain.rewrite);
    }

    const HeldSignals signals;
    Runner runner(runner_settings(scratch, report), m_facts, signals);
    record.start = now();
    Outcome outcome = TRY(runner.run_plan(plan));
    record.wall_seconds = now() - record.start;
    if (outcome.succeeded()) {
      TRY_STATUS(mark_preprocessed(plan));
      if (plan.decision.shape.stage == Stage::preprocess && !m_request.from_nvcc &&
          !cache_in_front().empty()) {
        TRY_STATUS(reveal_hidden_inputs(plan, m_policy, runner, m_facts));
        return outcome; // the cache's own step, not the build's
      }
    } else if (!outcome.output.empty()) {
      const Subject subject = subject_of(plan.decision.parts.front(), m_request, m_policy, m_facts);
      std::ranges::for_each(notes_on_failure(TRY(m_policy.hazards()), subject, outcome.output),
                            report_note);
    }
    if (reports) {
      record.chain = runner.chain_used;
      append(record.notes, runner.notes);
      add_outcome(record, outcome);
      add_inner_report(record, report ? optional_of(report.read()).value_or("") : "");
      if (Status status = store(record)) {
        runner.troubles.push_back(take_failure(std::move(status)).message +
                                  "; this command is not recorded");
      }
    }
    if (!runner.troubles.empty()) {
      report_warning(join(runner.troubles, "; "));
    }
    return outcome;
  }

  Status store(const Record& record) const {
    if (!m_journal.empty()) {
      return append_record(m_journal, record);
    }
    // Without the report the outer record only lacks detail, as under a wrapper that changes user.
    const std::optional<File> report =
        optional_of(File::open(m_nesting.report, File::Mode::append));
    return report ? report->write(record_line(record)) : success();
  }

  const Call& m_call;
  Nesting m_nesting;
  VariableEdits m_environment; // for every child
  LiveFacts m_facts;
  Request m_request;
  Policy m_policy;
  std::string m_journal;       // empty when this launch is not recorded
  bool m_is_real_work = false; // the outermost launch of a command that builds the project
};

} // namespace

Result<Policy> policy_for(const Words& project_candidates) {
  return variable_is_on("FLAGMAN_DISABLE")
             ? Policy{.machine = {.reason = "FLAGMAN_DISABLE is set"}}
             : load_policy({.project_candidates = project_candidates});
}

Result<int> launch(const Call& call) {
  return Launch(call).run();
}

} // namespace flagman
