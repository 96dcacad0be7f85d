#include "launch/launcher.hpp"

#include "launch/decision_log.hpp"
#include "launch/execution.hpp"
#include "launch/fortran_guard.hpp"
#include "launch/rule_dependencies.hpp"
#include "running/chain/behind_chain.hpp"
#include "running/chain/cache_in_front.hpp"
#include "running/nodes/on_node.hpp"
#include "running/supervisor/dependency_file.hpp"
#include "state/build_tree.hpp"
#include "state/nesting.hpp"
#include "support/console.hpp"
#include "support/debug_log.hpp"
#include "support/paths.hpp"
#include "support/process/process_tree.hpp"

#include <algorithm>
#include <cstdlib>

namespace flagman {
namespace {

// For what is not a compile or a link: no rules, no record, and no process left in between.
Status hand_over(const Invocation& invocation, Words words, VariableEdits environment,
                 LiveFacts& facts) {
  trace(invocation, words, false);
  debug("neither a compile nor a link, so this process becomes {}", shell_line(words));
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
VariableEdits loop_breakers(const Invocation& invocation) {
  VariableEdits edits;
  for (const Driver& driver : invocation.role == Role::launcher && !invocation.own_wrapper
                                  ? std::span<const Driver>()
                                  : driver_table()) {
    for (const std::string& name : split(driver.is_mpi_wrapper() ? driver.variables : "", " ")) {
      const std::string value = variable(name);
      if (invocation.own_wrapper
              ? file_name(value) == "nvcc_wrapper"
              : invocation.role == Role::compiler && role_of(file_name(value)) == Role::compiler) {
        edits[name] = std::nullopt;
      }
    }
  }
  return edits;
}

// Meson knows no compiler by nvcc's banner, and Kokkos's makefiles are misled by any other.
bool meson_asks_for_version(const CompileRequest& request) {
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

// A journal outside its build may serve several, as the spare one does.
Sweep sweep_of(const BuildTree& tree, const std::string& journal, const std::string& directory,
               BuildRun run) {
  Sweep sweep = {.journal = journal, .cmake_root = tree.outermost_root, .run = std::move(run)};
  if (file_name(journal) != k_journal_name) {
    sweep.directory = sweep.run.root.empty() ? directory : sweep.run.root;
  }
  return sweep;
}

class Launch {
public:
  explicit Launch(const Invocation& invocation)
      : m_invocation(invocation), m_nesting(Nesting::inherited()),
        m_environment(loop_breakers(invocation)),
        m_facts(environment_for({.depth = m_nesting.depth + 1})) {}

  Result<int> run() {
    log_arrival(m_invocation, m_nesting);
    if (m_nesting.depth >= Nesting::k_max_depth) {
      return fail(
          "{} leads back to flagman again and again; check FLAGMAN_CXX, OMPI_CXX, MPICH_CXX and "
          "NVCC_WRAPPER_DEFAULT_COMPILER",
          m_invocation.words.front());
    }
    if (m_nesting.depth > 0 && m_invocation.role == Role::launcher &&
        is_behind_chain(m_invocation.words)) {
      return run_behind_chain(m_invocation.words, m_facts);
    }
    if (is_on_node(m_invocation.words)) {
      return run_on_node();
    }
    if (is_build_tool(m_invocation.words.front())) {
      return pass_on({});
    }
    follow_ccache(m_invocation, m_facts);
    TRY_STATUS(read_request());
    const Command command = parse_request(m_request, m_facts);
    const CommandSummary summary = summarize(command);
    const bool compiles = is_build_step(m_request, command, summary);
    if (!compiles && !m_invocation.own_wrapper &&
        !(m_invocation.kokkos && depends_on_kokkos(command))) {
      return pass_on(command.driver != nullptr ? child_environment() : VariableEdits{});
    }
    if (compiles && m_nesting.depth == 0) {
      TRY_STATUS(find_rules(command, summary));
    }
    const std::string scratch = new_scratch_path(m_request.directory);
    Plan plan = TRY(make_plan(m_request, m_policy, m_facts, scratch));
    log_plan(plan, m_request, m_policy, m_facts);
    if (plan.as_asked && m_request.words != m_invocation.words) {
      plan.jobs.front().launch_words = m_invocation.words; // with its response files
    }
    if (plan.decision.parts.front().toolchain.rewrite &&
        plan.decision.parts.front().command.find_last("--show") != nullptr) {
      return show(plan);
    }
    if (!compiles) {
      return hand_over(m_invocation, plan.jobs.front().words_to_start(), child_environment(),
                       m_facts);
    }
    TRY_STATUS(voice_rules(plan));
    TRY_STATUS(check_macros_come_in_time(plan));
    const Execution execution = {m_invocation, m_request, m_policy, m_nesting, m_environment};
    const Outcome outcome = TRY(execute(plan, scratch, execution, m_place, m_facts));
    if (outcome.signal != 0) {
      die_by_signal(outcome.signal);
    }
    // Freeing the rules one by one would be a tenth of flagman's share of the launch.
    TRY_STATUS(flush_output());
    std::_Exit(outcome.exit_status);
  }

private:
  VariableEdits environment_for(const Nesting& nesting) const {
    VariableEdits edits = m_environment;
    edits.merge(nesting.variables());
    return edits;
  }

  VariableEdits child_environment() const {
    return environment_for(m_nesting.for_child(m_request.from_nvcc));
  }

  Status pass_on(VariableEdits environment) {
    Words words = m_invocation.chain;
    std::erase_if(words, is_cache_or_distributor);
    append(words, m_invocation.words);
    return hand_over(m_invocation, std::move(words), std::move(environment), m_facts);
  }

  Status read_request() {
    m_request = TRY(make_request(m_invocation, TRY(working_directory()), m_facts));
    m_request.from_nvcc = m_nesting.below_nvcc || called_by_bare_nvcc();
    if (m_invocation.role == Role::nvcc_wrapper && m_request.from_nvcc) {
      m_request.words.insert(m_request.words.begin() + 1, "--host-only");
    } else if (meson_asks_for_version(m_request)) {
      m_request.words.back() = "--host-version";
    }
    return success();
  }

  Status find_rules(const Command& command, const CommandSummary& summary) {
    if (variable_is_on("FLAGMAN_DISABLE")) {
      debug("FLAGMAN_DISABLE is set, so there are no rules and no record");
      return success();
    }
    BuildTree tree = find_nearby_build_tree(m_request.directory);
    const bool is_journal_named = tree.journal.empty() || find_variable("FLAGMAN_RECORD_DIR");
    take_journal_of_link(tree);
    m_policy = TRY(policy_for(tree.project_candidates));
    BuildRun run = BuildRun::current();
    BuildCommand work = build_command(summary, m_request.directory, run.root);
    const bool looks_elsewhere = m_policy.project_file.empty() && !tree.knows_its_sources;
    if (looks_elsewhere && add_rules_elsewhere(tree, work)) {
      m_policy = TRY(policy_for(tree.project_candidates));
    }
    // Of the several times that nvcc calls its host compiler, one makes the object or the program.
    const bool is_inner_step =
        m_request.from_nvcc &&
        (summary.only_preprocesses() || command.value_of(Meaning::input).ends_with("link.stub"));
    m_place.is_real_work = !is_inner_step && !is_configure_check(m_request.directory, command,
                                                                 summary, variable("TMPDIR"));
    log_rules(tree, m_policy, m_place.is_real_work);
    if (!m_place.is_real_work) {
      return success();
    }
    if (is_journal_named && !tree.journal.empty() && !is_users_own(tree.journal)) {
      report_warning(
          formatted("{} is another user's, so this command is not recorded there", tree.journal));
      tree.journal.clear();
    }
    if (looks_elsewhere) {
      work.journal = tree.cmake_root.empty() ? tree.journal : "";
      note_rules_beside_sources(work);
    }
    m_place.journal = tree.journal.empty() ? kept_path(Kept::spare_journal) : tree.journal;
    m_place.rule_files = rule_dependencies(m_policy, tree, m_place.journal, m_request.directory);
    m_place.trial = TRY(Trial::inherited());
    if (m_place.trial) {
      m_place.journal = m_place.trial->journal();
      return m_place.trial->amend(m_policy, summary, m_request.directory);
    }
    if (!m_place.journal.empty()) {
      m_place.sweep = sweep_of(tree, m_place.journal, m_request.directory, std::move(run));
    }
    return success();
  }

  // The links that `record` made go on serving its build when they are used without it. A CMake
  // directory within that build, or a `record` in another, then has a journal that lacks the
  // others.
  void take_journal_of_link(BuildTree& tree) const {
    const std::string& links = m_invocation.link_directory;
    const size_t end = (links + "/").rfind(".flagman/bin/");
    if (end == std::string::npos) {
      return;
    }
    const std::string journal =
        absolute_path(m_request.directory, links.substr(0, end + k_journal_name.size()));
    const bool shares_objects = tree.cmake_root.empty()
                                    ? file_name(tree.journal) == k_journal_name
                                    : lies_in(parent_path(journal), tree.cmake_root);
    if (tree.journal.empty()) {
      tree.journal = journal;
    } else if (tree.journal != journal && shares_objects &&
               !is_cmake_scratch(m_request.directory + "/") && is_users_own(journal)) {
      link_journal(tree.journal, journal);
      link_journal(journal, tree.journal);
    }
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
  Status voice_rules(const Plan& plan) {
    if (!m_place.is_real_work) {
      return success();
    }
    if (const Words denials = messages_of(plan, Action::deny); !denials.empty()) {
      return fail_with(k_exit_findings, join(denials, "\n"));
    }
    std::ranges::for_each(messages_of(plan, Action::warn), report_warning);
    for (const std::string& file : m_place.rule_files) {
      if (!fits_dependency_file(file) && !plan.jobs.front().dependency_file.empty()) {
        report_warning(formatted("make and Ninja cannot read the name {}, so an edit to that file "
                                 "will not rebuild this one",
                                 file));
      }
    }
    return check_cache_in_front(plan, m_request, m_facts);
  }

  Invocation m_invocation;
  Nesting m_nesting;
  VariableEdits m_environment; // for every child
  LiveFacts m_facts;
  CompileRequest m_request;
  Policy m_policy;
  PlaceInBuild m_place;
};

} // namespace

Result<int> launch(const Invocation& invocation) {
  return Launch(invocation).run();
}

} // namespace flagman
