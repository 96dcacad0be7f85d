#include "cli/configure_scripts.hpp"
#include "cli/meson_setup.hpp"
#include "cli/subcommand.hpp"
#include "launch/roles.hpp"
#include "running/chain/linked_cache.hpp"
#include "state/build_tree.hpp"
#include "state/journal.hpp"
#include "state/stale_files.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"
#include "support/process/process.hpp"

namespace flagman {
namespace {

// Only compilers that exist get a link, or a configure step would find compilers that do not.
Status link_compilers(const std::string& directory, const std::string& search_path) {
  TRY_STATUS(create_directories(std::string(parent_path(directory)))); // also in a team's directory
  TRY_STATUS(make_own_directory(directory));
  // A build stores the links' paths, so `git clean` has to spare them as it spares the build.
  llvm::consumeError(replace_file(join_path(parent_path(directory), ".gitignore"), "*\n"));
  for (const std::string& place : split(search_path, ":")) {
    for (const std::string& name : place == directory ? Words{} : list_directory(place)) {
      const std::string link = join_path(directory, name);
      if (find_driver(name) != nullptr && role_of(name) == Role::masquerade &&
          link_target(link) != own_executable()) {
        TRY_STATUS(replace_link(link, own_executable()));
      }
    }
  }
  return success();
}

bool is_dry_run(const Words& words) {
  return is_make_or_ninja(words.front()) && (has(words, "-n") || has(words, "--dry-run"));
}

std::string directory_of_run(const Words& words, std::string directory) {
  for (size_t i = 1; i < words.size(); ++i) {
    llvm::StringRef word = words[i];
    if (listed("-C --directory", words[i - 1]) || word.consume_front("-C") ||
        word.consume_front("--directory=")) {
      directory = real_path(absolute_path(directory, word));
    }
  }
  return directory;
}

// A journal under another name may serve several builds.
std::string end_mark(const std::string& directory, const std::string& journal) {
  const std::string path = kept_path(Kept::last_recording, journal);
  return file_name(journal) == k_journal_name ? path : formatted("{}-{}", path, digest(directory));
}

// Only make and Ninja are known to pass their variables on as they are.
void sweep_before(const Process& build, const std::string& directory, const std::string& journal) {
  Sweep sweep = {.journal = journal, .run = {.root = directory, .shell = own_variables()}};
  for (const auto& [name, value] : build.environment) {
    sweep.run.shell[name] = value.value_or("");
  }
  if (file_name(journal) != k_journal_name) {
    sweep.directory = directory;
  }
  if (is_make_or_ninja(build.words.front())) {
    sweep.run.start_with(build.words);
    sweep.run.root = directory_of_run(build.words, directory);
  } else {
    sweep.shell = Freshness::Shell::unknown;
  }
  sweep.last_recording = file_status(end_mark(directory, journal)).value_or(FileStatus{}).modified;
  sweep.outer_journal = nearest_journal(std::string(parent_path(directory)));
  remove_stale_files(sweep);
}

// Which compilers a script chooses by itself shows only once it has run.
Result<Outcome> run_configure(Process configure, const std::string& directory,
                              const std::string& links) {
  const double start = now();
  Outcome outcome = TRY(flagman::run(configure, HeldSignals()));
  const Variables chosen =
      outcome.succeeded() ? bare_compilers(directory, start, links) : Variables{};
  if (chosen.empty()) {
    return outcome;
  }
  Words settings;
  for (const auto& [name, link] : chosen) {
    configure.environment[name] = link;
    settings.push_back(formatted("{}={}", name, file_name(link)));
  }
  report_note(formatted("configuring once more, so that a plain `make` goes through flagman too; "
                        "give configure {} to spare that",
                        join(settings, " ")));
  if (has(configure.words, "-C") || has(configure.words, "--config-cache")) {
    remove_file("config.cache"); // which refuses another compiler
  }
  outcome = TRY(flagman::run(configure, HeldSignals()));
  if (const Variables left = bare_compilers(directory, start, links);
      outcome.succeeded() && !left.empty()) {
    report_warning(formatted("configure has stored {} without its path, so a plain `make` would "
                             "bypass the rules; build with `flagman record -- make`",
                             left.begin()->first));
  }
  return outcome;
}

Result<Outcome> run_build(const Process& build, const std::string& directory,
                          const std::string& links) {
  if (!configure_script_of(build.words).empty()) {
    return run_configure(build, directory, links);
  }
  return runs_meson(build.words) ? run_meson(build, directory, links)
                                 : flagman::run(build, HeldSignals());
}

Result<int> run(const Arguments& arguments) {
  const std::string directory = TRY(working_directory());
  const std::string chosen = variable("FLAGMAN_RECORD_DIR");
  const std::string journal = absolute_path(directory, chosen.empty() ? k_journal_name : chosen);
  const std::string links = kept_path(Kept::compiler_links, join_path(directory, k_journal_name));
  if (contains(links, ":")) {
    return fail("{} cannot go on PATH, because its name holds a colon", links);
  }
  TRY_STATUS(link_compilers(links, variable("PATH")));
  const Words& words = arguments.operands;
  const std::string script = configure_script_of(words);
  if (!script.empty()) {
    note_rules_beside_sources({journal, directory, absolute_path(directory, script), journal});
  }
  // A broken rule file should stop the build here, and not fail each of a configure step's checks.
  const BuildTree tree = find_build_tree(directory);
  const Policy policy = TRY(policy_for(tree.project_candidates));
  const bool has_own_rules =
      policy.project_file != tree.rules_elsewhere && !policy.project_file.empty();

  // A configure step would store the path of a cache's link.
  const std::string caches = is_make_or_ninja(words.front()) ? TRY(link_caches(links)) : "";
  const std::string search_path = formatted("{}:{}{}", links, caches, variable("PATH"));
  Process build = {
      .path = find_program(words.front(), search_path).value_or(""),
      .words = words,
      .environment = {{"PATH", search_path},
                      {"FLAGMAN_RECORD_DIR", journal},
                      {std::string(k_swept_variable), unique_name()},
                      {"FLAGMAN_PROJECT", has_own_rules ? policy.project_file : directory}}};
  if (build.path.empty()) {
    return fail_with(k_exit_not_found, formatted("cannot find {}", words.front()));
  }
  TRY_STATUS(lead_compilers_through_flagman(build, links));
  const bool sweeps = !variable_is_on("FLAGMAN_DISABLE") && !is_dry_run(words);
  if (sweeps) {
    sweep_before(build, directory, journal);
  }
  const std::string before = journal_state(journal);
  const Outcome outcome = TRY(run_build(build, directory, links));
  if (sweeps) {
    llvm::consumeError(replace_file(end_mark(directory, journal), ""));
  }
  if (outcome.signal != 0) {
    die_by_signal(outcome.signal);
  }
  if (outcome.succeeded() && script.empty() && !(runs_meson(words) && has(words, "setup")) &&
      journal_state(journal) == before) {
    report_warning(
        "nothing was recorded: the build was up to date, only configured, or names its compiler "
        "by a full path; clean it, and configure it under `flagman record` too");
  }
  return outcome.exit_status;
}

} // namespace

Subcommand record_subcommand() {
  return {.operands = "-- COMMAND...",
          .summary = "Run a build through flagman, recording under the current directory",
          .example = "flagman record -- make -j8",
          .min_operands = 1,
          .takes_command = true,
          .run = run};
}

} // namespace flagman
