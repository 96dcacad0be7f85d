#include "cli/subcommand.hpp"
#include "launch/launcher.hpp"
#include "support/console.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

struct NamedSubcommand {
  std::string_view name;
  Subcommand (*describe)();
};

constexpr auto k_subcommands = std::to_array<NamedSubcommand>({
    {"explain", explain_subcommand},
    {"record", record_subcommand},
    {"db", db_subcommand},
    {"audit", audit_subcommand},
    {"why", why_subcommand},
    {"bundle", bundle_subcommand},
    {"diff", diff_subcommand},
    {"stats", stats_subcommand},
    {"exec", exec_subcommand},
    {"env", env_subcommand},
    {"rules", rules_subcommand},
    {"bisect", bisect_subcommand},
    {"retest", retest_subcommand},
    {"doctor", doctor_subcommand},
});

void print_help() {
  print("Usage: flagman [--] COMPILER ARGS...\n"
        "       flagman SUBCOMMAND [OPTIONS] ...\n\n"
        "Runs a compiler under the flag rules of this machine and project, and records what ran "
        "and why.\n\n"
        "Subcommands:\n");
  for (const NamedSubcommand& subcommand : k_subcommands) {
    print_line("  {:9}{}", subcommand.name, subcommand.describe().summary);
  }
  print_line(
      "\nExample:\n  cmake -C {}/share/flagman/flagman.cmake -B build && cmake --build build\n\n"
      "Each subcommand has its own --help. flagman --version prints the version.",
      install_prefix());
}

Result<int> run(Words words) {
  const std::string argv0 = words.empty() ? "flagman" : words.front();
  words.resize(std::max<size_t>(words.size(), 1));
  words.front() = role_name(argv0);
  if (role_of(words.front()) == Role::launcher) {
    const std::string first = words.size() > 1 ? words[1] : "";
    const auto* named = std::ranges::find(k_subcommands, first, &NamedSubcommand::name);
    if (named != k_subcommands.end()) {
      return run_subcommand(named->describe(), {words.begin() + 1, words.end()});
    }
    if (first == "--version") {
      print_line("flagman {}", FLAGMAN_VERSION);
      return 0;
    }
    if (first.empty() || first == "--help" || first == "-h") {
      print_help();
      return first.empty() ? k_exit_bad_input : 0;
    }
    if (first.starts_with('-') && first != "--") {
      return fail("expected a compiler or a subcommand, not {}; see flagman --help", first);
    }
  }
  return launch(TRY(read_invocation(std::move(words), argv0)));
}

Result<int> run_and_flush(Words words) {
  const int exit_status = TRY(run(std::move(words)));
  TRY_STATUS(flush_output());
  return exit_status;
}

} // namespace
} // namespace flagman

int main(int argc, char** argv) {
  flagman::Result<int> exit_status = flagman::run_and_flush({argv, argv + argc});
  if (exit_status) {
    return *exit_status;
  }
  const flagman::Failure failure = flagman::take_failure(exit_status.takeError());
  flagman::report_error(failure.message);
  return failure.exit_status;
}
