#include "inspecting/workbench/trial.hpp"

#include "inspecting/workbench/backup.hpp"
#include "planning/command/quoting.hpp"
#include "planning/command/response_files.hpp"
#include "support/file_copy.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// `cc -c a.c b.c` cannot be told where to write its objects. A rule that holds for one of the
// sources has it split into commands that can, and this one does nothing else.
Rule splitting_rule(const CommandSummary& summary, std::string_view directory) {
  const std::string source = absolute_path(directory, summary.sources.front().path);
  const Condition is_first = {.key = find_condition_key("source"),
                              .values = {backslash_before(k_glob_characters, source)}};
  return {.id = "trial-split", .guard = {.when = {{is_first}}}};
}

Words files_written_by(const Plan& plan) {
  Words paths = {dependency_file(plan.decision.asked, plan.decision.summary)};
  for (const Job& job : plan.jobs) {
    append(paths, Words{job.output, job.dependency_file});
    std::ranges::transform(job.files, std::back_inserter(paths), &ScratchFile::path);
  }
  // A recipe may move or edit the dependency file, as automake's do.
  if (const std::string written = paths.front(); !written.empty()) {
    for (const std::string_view ending : {".Po", ".Plo", ".P", ".d", ".dep"}) {
      std::string path = with_extension(written, ending);
      if (contains(first_line(read_file_or_empty(path)), with_extension(file_name(written), "."))) {
        paths.push_back(std::move(path));
      }
    }
  }
  for (const Source& source : plan.decision.summary.sources) {
    if (plan.decision.summary.output.empty() && !plan.decision.summary.only_preprocesses()) {
      paths.push_back(default_output(plan.decision.summary.stage, source));
    }
  }
  std::erase_if(paths, [&](const std::string& path) {
    return path.empty() || path == "-" ||
           (!plan.scratch_directory.empty() && path.starts_with(plan.scratch_directory));
  });
  return paths;
}

// Ninja trusts its log over the date of a Fortran object, so the object's input has to carry the
// mark: a preprocessed source is dated 1970, and is removed once it has been compiled.
Status outdate_ninja_fortran(const CommandSummary& summary) {
  if (is_ninja_fortran_intermediate(summary.output)) {
    return touch_file(summary.output, k_trial_output_time);
  }
  for (const Source& source : summary.sources) {
    if (is_ninja_fortran_intermediate(source.path)) {
      remove_file(std::string(source.path));
    }
  }
  return success();
}

// False if the words name no output.
bool replace_output(Words& words, Dialect dialect, const std::string& path) {
  const Command command = Command::parse(words, dialect);
  const Argument* output = command.find_last(Meaning::output);
  if (output == nullptr) {
    return false;
  }
  const auto first = words.begin() + 1 + output->origin.first; // the program does not count
  words.insert(words.erase(first, first + output->origin.count), {"-o", path});
  return true;
}

// Runs the jobs of a plan for a trial, so that none of them writes to its output's real path.
struct TrialJobs {
  const Plan& plan;
  Supervisor& supervisor;
  LiveFacts& facts;
  std::string directory; // the working directory
  const TrialPaths& paths;
  bool delivers;   // outputs are copied from the store to their places
  bool is_changed; // by the trial, so that the copies are dated 1970

  std::string key_of(const Job& job) const {
    Words parts = job.words;
    append(parts, Words{directory, job.isolation.id});
    std::ranges::transform(job.files, std::back_inserter(parts), &ScratchFile::content);
    parts.push_back(facts.identity(job).digest());
    parts.push_back(digest_of_file(job.source));
    std::string text = shell_line(parts);
    if (!plan.scratch_directory.empty()) {
      text = replace_all(text, file_name(plan.scratch_directory), ""); // it is new at each launch
    }
    return digest(text);
  }

  Result<Outcome> run_alone(std::vector<Job> jobs) const {
    Plan part = plan;
    part.jobs = std::move(jobs);
    for (Job& job : part.jobs) {
      job.after.clear();
    }
    return supervisor.run_plan(part);
  }

  Result<Outcome> run_into(const Job& job, const std::string& stored) const {
    // The name stays, since a compiler derives others from it.
    const std::string draft = join_path(stored + ".draft", file_name(job.output));
    TRY_STATUS(create_directories(std::string(parent_path(draft))));
    remove_file(stored);
    remove_file(stored + ".inputs");
    Job redirected = job;
    redirect_output(redirected, draft);
    const Outcome outcome = TRY(run_alone({redirected}));
    if (outcome.succeeded()) {
      const std::string beside_draft = with_extension(draft, ".d"); // where it goes without -MF
      const std::string written =
          is_regular_file(beside_draft) ? beside_draft : job.dependency_file;
      if (is_regular_file(written)) {
        const std::string text = TRY(read_file(written));
        TRY_STATUS(write_file(
            stored + ".d", replace_all(text, quote_for_make(draft), quote_for_make(job.output))));
      }
      if (job.makes_one_object) {
        TRY_STATUS(note_inputs(stored, job, directory, paths));
      }
      TRY_STATUS(move_file(draft, stored));
    }
    remove_tree(std::string(parent_path(draft)));
    return outcome;
  }

  Status deliver(const Job& job, const std::string& stored) const {
    if (!job.dependency_file.empty() && is_regular_file(stored + ".d")) {
      TRY_STATUS(write_file(job.dependency_file, TRY(read_file(stored + ".d"))));
    }
    TRY_STATUS(copy_file(stored, real_path(job.output), k_trial_output_time));
    return is_changed ? success() : touch_file(job.output);
  }

  // Stops at the first job that fails.
  Result<Outcome> run() const {
    Outcome outcome = TRY(run_alone({})); // makes the scratch directory, if the plan has one
    for (const Job& job : plan.jobs) {
      const bool is_special = file_status(job.output) && !is_regular_file(job.output);
      const bool is_scratch =
          !plan.scratch_directory.empty() && job.output.starts_with(plan.scratch_directory);
      if (!job.makes_one_object && !delivers) {
        continue;
      }
      if (job.output.empty() || job.output == "-" || is_special ||
          (is_scratch && !job.makes_one_object)) {
        outcome = TRY(run_alone({job}));
      } else {
        const std::string stored = join_path(paths.store, key_of(job));
        // A link is made anew each time, since its inputs differ from trial to trial.
        if (!job.makes_one_object || !is_current(stored)) {
          outcome = TRY(run_into(job, stored));
        }
        if (outcome.succeeded() && delivers) {
          TRY_STATUS(deliver(job, stored));
        }
      }
      if (!outcome.succeeded()) {
        break;
      }
    }
    return outcome;
  }
};

} // namespace

void redirect_output(Job& job, const std::string& path) {
  const std::string original = std::exchange(job.output, path);
  if (const auto move = std::ranges::find(job.moves, original, &Move::to);
      move != job.moves.end()) {
    move->to = path;
    return;
  }
  if (!replace_output(job.words, job.dialect, path)) {
    append(job.words, Words{"-o", path});
  }
  // The old output may stand in a response file.
  if (!job.launch_words.empty() && !replace_output(job.launch_words, job.dialect, path)) {
    job.launch_words.clear();
    shorten(job, path + ".rsp");
  }
}

bool TrialSettings::has_ended() const {
  const std::string program = link_target(join_path(process, "exe")).value_or("");
  return host == host_name() && !file_name(program).starts_with(file_name(own_executable()));
}

Result<TrialSettings> TrialSettings::read(const std::string& path) {
  const Words words = split_shell_words(TRY(read_file(path)));
  if (words.size() < 3 || named<Mode>(words[0]) == Mode::unknown) {
    return fail("{} is damaged", path);
  }
  return TrialSettings{named<Mode>(words[0]), words[1], words[2], {words.begin() + 3, words.end()}};
}

Status TrialSettings::write(const std::string& path) const {
  Words words = {std::string(name_of(mode)), host, process};
  append(words, outputs);
  return replace_file(path, shell_line(words));
}

Result<std::optional<Trial>> Trial::inherited() {
  const std::string directory = variable(k_trial_variable);
  if (directory.empty()) {
    return std::nullopt;
  }
  const TrialPaths paths = {directory};
  TrialSettings settings = TRY(TrialSettings::read(paths.settings));
  if (settings.has_ended()) {
    return fail("{} names a search that has ended", k_trial_variable);
  }
  return Trial(paths, std::move(settings));
}

Status Trial::amend(Policy& policy, const CommandSummary& summary,
                    std::string_view directory) const {
  if (m_settings.mode == TrialSettings::Mode::ordinary) {
    return success();
  }
  RuleFile file = TRY(parse_rule_file(TRY(read_file(m_paths.rules)), m_paths.rules));
  for (const Reference& disabled : file.disable) {
    std::erase_if(policy.rules, [&](const Rule& rule) { return rule.id == disabled.name; });
  }
  if (summary.sources.size() > 1 && !summary.links()) {
    file.rules.push_back(splitting_rule(summary, directory));
  }
  Words later_files = split(variable("FLAGMAN_RULES"), ":");
  for (std::string& later : later_files) {
    later = absolute_path(directory, later);
  }
  const auto place = std::ranges::find_if(
      policy.rules, [&](const Rule& rule) { return has(later_files, rule.origin.file); });
  policy.rules.insert(place, file.rules.begin(), file.rules.end());
  return success();
}

bool Trial::changes(const Plan& plan, std::string_view directory) const {
  const auto is_the_trials = [&](const AppliedRule& rule) {
    return rule.origin.file == m_paths.rules;
  };
  // A rule that is disabled leaves no trace in the plan.
  const auto is_announced = [&](const Job& job) {
    return has(m_settings.outputs, absolute_path(directory, job.output));
  };
  return std::ranges::any_of(plan.rules, is_the_trials) ||
         std::ranges::any_of(plan.jobs, is_announced);
}

Result<Outcome> Trial::run(const Plan& plan, Supervisor& supervisor, LiveFacts& facts) const {
  const std::string directory = TRY(working_directory());
  const Backup backup(m_paths.backup);
  for (const std::string& path : files_written_by(plan)) {
    TRY_STATUS(backup.keep_or_note_absence(absolute_path(directory, path)));
  }
  if (m_settings.mode == TrialSettings::Mode::ordinary) {
    return supervisor.run_plan(plan);
  }

  const CommandSummary& summary = plan.decision.summary;
  const bool compiles = !summary.sources.empty() && summary.stage >= Stage::assembly;
  const bool is_changed = changes(plan, directory);
  const bool delivers = m_settings.mode != TrialSettings::Mode::compile;
  const bool stays_new =
      summary.links() && m_settings.mode == TrialSettings::Mode::swap_and_generate;
  const TrialJobs jobs = {
      plan, supervisor, facts, directory, m_paths, delivers, is_changed && !stays_new};
  // A dependency list that is dated 1970 would have make start again and again.
  const bool is_diverted = compiles || (is_changed && summary.links());
  const Outcome outcome = TRY(is_diverted ? jobs.run() : supervisor.run_plan(plan));
  if (outcome.succeeded() && delivers && is_changed) {
    TRY_STATUS(outdate_ninja_fortran(summary));
  }
  return outcome;
}

} // namespace flagman
