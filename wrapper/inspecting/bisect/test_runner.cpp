#include "inspecting/bisect/test_runner.hpp"

#include "inspecting/bisect/object_code.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

constexpr int k_cannot_tell_status = 125; // as for `git bisect run`

Verdict verdict_of(const ShellOutcome& outcome) {
  if (outcome.timed_out) {
    return Verdict::fail;
  }
  if (outcome.exit_status == k_cannot_tell_status) {
    return Verdict::cannot_tell;
  }
  return outcome.exit_status == 0 ? Verdict::pass : Verdict::fail;
}

std::string outcome_text(const ShellOutcome& outcome) {
  const Verdict verdict = verdict_of(outcome);
  if (verdict == Verdict::pass) {
    return styled(Stream::error, Style::green, "passes");
  }
  if (verdict == Verdict::cannot_tell) {
    return styled(Stream::error, Style::yellow, "cannot tell");
  }
  return styled(Stream::error, Style::red, outcome.timed_out ? "times out" : "fails");
}

} // namespace

Result<TestRunner> TestRunner::start(Workbench& bench, const TestRequest& request,
                                     std::string_view subject) {
  Words facts = {std::string(subject),
                 TRY(working_directory()),
                 request.test,
                 request.make,
                 formatted("{} {}", request.time_limit, request.repeat),
                 bench.tool().policy.digest()};
  Variables codes;
  for (const auto& [key, record] : bench.graph().records()) {
    if (record.step != Step::compile) {
      continue;
    }
    append(facts, record.asked);
    // An edit to a header shows in the code, which unlike a date survives an ordinary rebuild.
    for (const std::string& output : outputs_of(record)) {
      codes[output] = optional_of(code_digest(output)).value_or("");
      facts.push_back(listed(".gch .pch", extension(output)) ? "" : codes[output]);
    }
  }
  Logbook logbook = TRY(Logbook::open(bench.logbook_path(), shell_line(facts)));
  if (logbook.empty()) {
    bench.empty_store();
  } else {
    print_to_error("Resuming the search that was interrupted.\n");
  }
  return TestRunner(bench, request, std::move(logbook), std::move(codes));
}

std::string_view TestRunner::untreated_code(const std::string& output) const {
  const auto found = m_codes.find(output);
  return found == m_codes.end() ? std::string_view() : found->second;
}

Result<Verdict> TestRunner::run(const Experiment& experiment, std::string_view title,
                                size_t runs_to_come) {
  const std::string name = formatted("run-{:02}", ++m_runs);
  const std::string key = formatted("{}-{}", name, digest(title));
  if (const Words* answer = m_logbook.find(key);
      answer != nullptr && llvm::to_integer(answer->back(), m_last_exit_status, 10)) {
    return named<Verdict>(answer->front());
  }
  TRY_STATUS(m_bench->install(experiment));
  // The line is begun first, since the test may wait in a queue for hours.
  print_to_error(formatted("run {:2} of about {}  {}: ", m_runs, m_runs + runs_to_come, title));
  const std::string log = formatted("{}/{}.log", m_bench->log_directory(), name);
  TRY_STATUS(write_file(log, formatted("# {}\n", title)));
  Result<ShellOutcome> outcome = m_bench->run_test(m_request.test, m_request.time_limit, log);
  if (!outcome) {
    print_to_error("\n");
    return outcome.takeError();
  }
  const Verdict verdict = verdict_of(*outcome);
  m_last_exit_status = outcome->exit_status;
  TRY_STATUS(
      m_logbook.add(key, {std::string(name_of(verdict)), std::to_string(m_last_exit_status)}));
  print_to_error(outcome_text(*outcome) + "\n");
  return verdict;
}

} // namespace flagman
