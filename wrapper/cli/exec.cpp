#include "cli/common.hpp"
#include "running/programs/run_variables.hpp"
#include "support/console.hpp"
#include "support/process/process.hpp"

namespace flagman {
namespace {

// Nothing unless a parallel starter has started this process.
std::optional<std::string_view> own_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID",
                           "FLUX_TASK_RANK", "SLURM_PROCID"}) {
    if (const std::optional<std::string_view> rank = find_variable(name)) {
      return rank;
    }
  }
  return std::nullopt;
}

Result<int> run(const Arguments& arguments) {
  Words words = arguments.operands;
  // `srun app` finds a program in the working directory, so `srun flagman exec -- app` has to.
  // Under --export=NONE there is no PATH at all.
  if (own_rank() && !find_program(words.front(), find_variable("PATH").value_or("/usr/bin"))) {
    words.front() = find_program(words.front(), ".").value_or(words.front());
  }
  RunEnvironment environment = TRY(environment_for(words, TRY(policy_in_force(arguments)).machine));
  Process process = {.path = words.front(), .words = environment.command};
  for (const RunSetting& setting : environment.settings) {
    process.environment[setting.name] = setting.value;
    if (const std::optional<std::string_view> old = find_variable(setting.name);
        old && *old != setting.value) {
      environment.notes.push_back(formatted("{}={} overrides {}. {}", setting.name, setting.value,
                                            shell_quote(*old), setting.reason));
    }
  }
  // Thousands of ranks would all say the same.
  if (own_rank().value_or("0") == "0") {
    std::ranges::for_each(environment.notes, report_note);
  }
  return become(process);
}

} // namespace

Subcommand exec_subcommand() {
  return {.operands = "-- PROGRAM ARGS...",
          .summary = "Run a program with the variables that suit it and this machine",
          .example = "srun -n 8 flagman exec -- ./simulation input.yaml",
          .options = {k_machine_option},
          .min_operands = 1,
          .takes_command = true,
          .run = run};
}

} // namespace flagman
