#include "inspecting/bisect/retest.hpp"

#include "cli/common.hpp"
#include "support/console.hpp"

namespace flagman {
namespace {

// In the order of RetestedRule::Effect.
constexpr auto k_explanations = std::to_array<std::string_view>({
    "",
    "the test passes without it",
    "the test fails without it",
    "the build fails without it",
    "the test cannot tell",
    "untested, because the rebuild does not make the files that it changes",
});

void print_text(const Retest& result) {
  if (result.rules.empty()) {
    print_line("No rule of the project changes a command of this build.");
    return;
  }
  print("\n");
  for (const RetestedRule& rule : result.rules) {
    const std::string verdict = rule.is_needed() ? styled(Stream::out, Style::yellow, "needed    ")
                                                 : styled(Stream::out, Style::green, "not needed");
    print_line("{}  {} ({}): {}", verdict, rule.id, rule.origin.text(),
               k_explanations.at(static_cast<size_t>(rule.effect)));
  }
  print("\n");
  print_cost(result.test_runs, result.rounds, result.log_directory);
}

Result<int> run(const Arguments& arguments) {
  const Retest result = TRY(retest(TRY(test_request(arguments)), arguments.values("rule")));
  if (!arguments.wants_json()) {
    print_text(result);
    return 0;
  }
  print_json(2, [&](JsonWriter& json) {
    json.key("rules").objects(result.rules, [&](const RetestedRule& rule) {
      json.field("id", rule.id);
      json.field("needed", rule.is_needed());
    });
    json.field("test_runs", result.test_runs);
    json.field("rounds", result.rounds);
  });
  return 0;
}

} // namespace

Subcommand retest_subcommand() {
  return {.operands = "BUILD",
          .summary = "Say which of the project's rules a test still needs",
          .example = "flagman retest build --test 'ctest --test-dir build'",
          .options =
              test_options({{"rule", "ID", "try only this rule, which may be the machine's"}}),
          .min_operands = 1,
          .max_operands = 1,
          .run = run};
}

} // namespace flagman
