#include "cli/common.hpp"
#include "running/programs/run_variables.hpp"
#include "support/console.hpp"

namespace flagman {
namespace {

Result<int> run(const Arguments& arguments) {
  const Machine machine = TRY(policy_in_force(arguments)).machine;
  const RunEnvironment environment = TRY(environment_for(arguments.operands, machine));
  if (arguments.wants_json()) {
    print_json(2, [&](JsonWriter& json) {
      json.field("machine", machine.profile.name);
      json.key("variables").objects(environment.settings, [&](const RunSetting& setting) {
        json.field("name", setting.name);
        json.field("value", setting.value);
        json.field("reason", setting.reason);
      });
      json.field("notes", environment.notes);
    });
    return 0;
  }
  // No comments, since they would swallow the rest of an unquoted eval $(flagman env).
  for (const RunSetting& setting : environment.settings) {
    print_verbatim(formatted("export {}={}\n", setting.name, visible_shell_word(setting.value)));
  }
  std::ranges::for_each(environment.notes, report_note);
  if (machine.profile.name.empty()) {
    report_note(formatted("there is nothing to set without a machine: {}", machine.reason));
  }
  return 0;
}

} // namespace

Subcommand env_subcommand() {
  return {.operands = "[PROGRAM]",
          .summary = "Print the run-time variables that suit a program and this machine",
          .example = "eval \"$(flagman env ./simulation)\"",
          .options = {k_machine_option, k_format_option},
          .max_operands = 1,
          .run = run};
}

} // namespace flagman
