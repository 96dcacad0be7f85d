#include "inspecting/bisect/test_runner.hpp"

#include "inspecting/bisect/code_digest.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

// In the logbook, the answer for such a key is the verdict, the run's number, its round, and
// whether its trial has reached a program.
constexpr std::string_view k_run_prefix = "run-";

std::string entry_for(const std::string& key) {
  return std::string(k_run_prefix) + digest(key);
}

size_t number_in(const std::string& word) {
  size_t number = 0;
  llvm::to_integer(word, number, 10);
  return number;
}

Verdict verdict_of(const RunEnding& ending) {
  if (ending.exit_status == k_cannot_tell_status) {
    return Verdict::cannot_tell;
  }
  return ending.exit_status == 0 ? Verdict::pass : Verdict::fail;
}

} // namespace

// How a test is submitted, and how many run at once, may change between two parts of a search.
Status TestRunner::start(std::string_view subject) {
  if (!m_request.program.empty()) {
    m_copier = TRY(
        ProgramCopier::find(m_request.program, m_bench.tool().root, m_bench.files().products()));
  }
  Words facts = {std::string(subject),
                 TRY(working_directory()),
                 m_request.test,
                 m_request.program,
                 m_request.build.make,
                 formatted("{} {}", m_request.time_limit, m_request.repeat),
                 m_bench.tool().policy.digest()};
  for (const auto& [key, record] : m_bench.graph().records()) {
    if (record.step != Step::compile) {
      continue;
    }
    append(facts, record.asked);
    // An edit to a header shows in the code, which unlike a date survives an ordinary rebuild.
    for (const std::string& output : outputs_of(record)) {
      m_codes[output] = optional_of(code_digest(output)).value_or("");
      facts.push_back(listed(".gch .pch", extension(output)) ? "" : m_codes[output]);
    }
  }
  TRY_STATUS(m_logbook.open(m_bench.logbook_path(), facts));
  for (const auto& [key, answer] : m_logbook.entries()) {
    if (key.starts_with(k_run_prefix) && answer.size() == 4) {
      ++m_runs;
      m_last_number = std::max(m_last_number, number_in(answer[1]));
      m_round = std::max(m_round, number_in(answer[2]));
    }
  }
  if (m_logbook.entries().empty()) {
    m_bench.empty_store();
  } else {
    print_to_error(formatted("Resuming the search that was interrupted, with its {}.\n",
                             counted(m_runs, "finished run")));
  }
  TRY_STATUS(m_rounds.start());
  return copy_program("");
}

std::optional<Verdict> TestRunner::recall(const std::string& key) const {
  const auto entry = m_logbook.entries().find(entry_for(key));
  if (entry == m_logbook.entries().end()) {
    return std::nullopt;
  }
  return named<Verdict>(entry->second.front());
}

std::string TestRunner::mirror_for(const std::string& identity) const {
  return join_path(m_bench.paths().programs, digest(identity));
}

Status TestRunner::copy_program(const std::string& identity) {
  if (!m_copier || is_directory(mirror_for(identity))) {
    return success();
  }
  if (!identity.empty()) {
    TRY_STATUS(check_links());
  }
  return m_copier->copy_to(mirror_for(identity));
}

// A verdict on a program that is as it was would be no verdict on the trial.
Status TestRunner::check_links() {
  for (const std::string& path : m_bench.files().outdated_products(/*are_remade=*/false)) {
    m_unlinked.insert(path);
    const std::string test = m_request.test + " ";
    const std::string name = formatted("/{}", file_name(path));
    const auto is_named = [&](char next) { return contains(test, name + next); };
    if (std::ranges::any_of(std::string_view(" ;&|<>)'\""), is_named) ||
        (m_copier && m_copier->copies(path))) {
      return fail("`{}` does not link {} again, so the test would not run a trial's code; give "
                  "--make a command that does",
                  m_bench.tool().command, path);
    }
  }
  return success();
}

bool TestRunner::has_reached_a_program(const std::string& key) const {
  const auto entry = m_logbook.entries().find(entry_for(key));
  return entry != m_logbook.entries().end() && entry->second.back() == "reached";
}

Result<std::string> TestRunner::program_for(const WantedRun& run) {
  if (!m_copier || run.is_in_place) {
    TRY_STATUS(m_bench.install(run.experiment));
    return absolute_path(TRY(working_directory()), m_request.program);
  }
  if (!is_directory(mirror_for(run.identity))) {
    TRY_STATUS(m_bench.install(run.experiment));
    TRY_STATUS(copy_program(run.identity));
  }
  return m_copier->program_in(mirror_for(run.identity));
}

Status TestRunner::run_round(std::vector<WantedRun> wanted, size_t runs_to_come) {
  std::erase_if(wanted, [&](const WantedRun& run) { return recall(run.key).has_value(); });
  if (wanted.empty()) {
    return success();
  }
  std::vector<PlannedRun> planned;
  const size_t first_number = m_last_number + 1;
  for (const WantedRun& run : wanted) {
    const std::string name = formatted("{}/run-{:02}", m_bench.log_directory(), ++m_last_number);
    std::string label = formatted("run {:2}", m_last_number);
    if (m_request.parallel == 1) {
      label += formatted(" of about {}", m_last_number + runs_to_come);
    }
    planned.push_back({m_request.test_with(TRY(program_for(run)), name), run.title, label,
                       name + ".log", contains(m_request.test, k_scratch_mark) ? name : ""});
  }
  // Whatever else of the build the test uses is then the same for each run.
  const bool is_in_place = !m_copier || wanted.front().is_in_place;
  if (!is_in_place) {
    TRY_STATUS(m_bench.install({}));
  }
  ++m_round;
  if (m_request.parallel > 1) {
    print_to_error(formatted("round {}, with {}\n", m_round, counted(wanted.size(), "run")));
  }
  TRY_STATUS(m_rounds.run(planned, [&](size_t index, const RunEnding& ending) -> Status {
    // Only now, since a test such as `make check` links its own programs.
    bool has_reached = true;
    if (is_in_place && !wanted[index].experiment.steps.empty()) {
      TRY_STATUS(check_links());
      has_reached = m_bench.files().outdated_products(/*are_remade=*/false).empty() ||
                    !m_bench.files().outdated_products(/*are_remade=*/true).empty();
    }
    ++m_runs;
    m_last_exit_status = ending.exit_status;
    return m_logbook.enter(entry_for(wanted[index].key),
                           {std::string(name_of(verdict_of(ending))),
                            std::to_string(first_number + index), std::to_string(m_round),
                            has_reached ? "reached" : "unreached"});
  }));

  // A copy may take gigabytes. That of a passing trial may soon be confirmed.
  std::set<std::string> kept = {mirror_for("")};
  for (const WantedRun& run : wanted) {
    if (recall(run.key) == Verdict::pass) {
      kept.insert(mirror_for(run.identity));
    }
  }
  for (const std::string& name : list_directory(m_bench.paths().programs)) {
    if (const std::string mirror = join_path(m_bench.paths().programs, name);
        !kept.contains(mirror)) {
      remove_tree(mirror);
    }
  }
  return success();
}

} // namespace flagman
