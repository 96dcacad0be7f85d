#include "cli/common.hpp"
#include "inspecting/bisect/bisection.hpp"
#include "support/console.hpp"

namespace flagman {
namespace {

std::string_view explanation_of(SearchOutcome outcome) {
  if (outcome == SearchOutcome::passes) {
    return "The test already passes on the build as it stands, so there is nothing to find.";
  }
  if (outcome == SearchOutcome::flaky) {
    return "The test is flaky: it both passed and failed on the same build, so no file is to "
           "blame. If it only fails now and then, --repeat N asks for N passes in a row.";
  }
  return "No cure was found: none of the safer options is known to make the test pass. --try names "
         "others.";
}

void print_text(const Bisection& bisection) {
  if (bisection.outcome == SearchOutcome::found) {
    print_line("\nThe test passes when {} of {} {} compiled differently:", bisection.files.size(),
               counted(bisection.suspects, "file"), bisection.files.size() == 1 ? "is" : "are");
    for (size_t i = 0; i < bisection.files.size(); ++i) {
      print_line("  {}  {}", styled(Stream::out, Style::bold, bisection.files[i]),
                 bisection.cures[i]);
    }
    print("\n" + bisection.rules + "\n");
  } else {
    print_line("\n{}\n", explanation_of(bisection.outcome));
  }
  for (const std::string& note : bisection.notes) {
    print_line("{} {}", styled(Stream::out, Style::yellow, "Note:"), note);
  }
  print_cost(bisection.test_runs, bisection.rounds, bisection.log_directory);
}

void print_as_json(const Bisection& bisection) {
  print_json(1, [&](JsonWriter& json) {
    json.field("outcome", name_of(bisection.outcome));
    json.field("files", bisection.files);
    json.field("rule", bisection.rules);
    json.field("test_runs", bisection.test_runs);
    json.field("rounds", bisection.rounds);
    json.field("notes", bisection.notes);
    json.field("logs", bisection.log_directory);
  });
}

Result<int> run(const Arguments& arguments) {
  const TestRequest request = TRY(test_request(arguments));
  const Bisection bisection = TRY(bisect(request, arguments.values("try")));
  if (arguments.wants_json()) {
    print_as_json(bisection);
  } else {
    print_text(bisection);
  }
  if (bisection.outcome != SearchOutcome::found) {
    return k_exit_findings;
  }
  TRY_STATUS(flush_output()); // the rule is not lost if it cannot be written
  if (arguments.has("write")) {
    TRY_STATUS(write_cure(bisection));
  }
  if (arguments.wants_json()) {
    return 0;
  }
  if (arguments.has("write")) {
    print_line("The rule is now in {}, and the next build with flagman will use it.",
               bisection.project_file);
  } else {
    print_line("The rule belongs in {}, where --write would put it.", bisection.project_file);
  }
  return 0;
}

} // namespace

Subcommand bisect_subcommand() {
  return {.operands = "BUILD",
          .summary = "Find the files and the option that make a failing test pass",
          .example = "flagman bisect build --test 'ctest --test-dir build -R solver' --write",
          .options = test_options({{"try", "OPTIONS", "try these, in order, not the built-in ones"},
                                   {"write", "", "append the rule to the project's flagman.toml"}}),
          .min_operands = 1,
          .max_operands = 1,
          .run = run};
}

} // namespace flagman
