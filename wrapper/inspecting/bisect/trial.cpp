#include "inspecting/bisect/trial.hpp"

#include "inspecting/bisect/trial_jobs.hpp"
#include "support/json_object.hpp"
#include "support/json_writer.hpp"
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
    for (const ScratchFile& file : job.files) {
      paths.push_back(file.path);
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

} // namespace

TrialOwner TrialOwner::self() {
  return {host_name(), real_path("/proc/self")};
}

bool TrialOwner::has_ended() const {
  const std::string program = link_target(join_path(process, "exe")).value_or("");
  return host == host_name() && !file_name(program).starts_with(file_name(own_executable()));
}

Result<TrialSettings> TrialSettings::read(const std::string& directory) {
  const std::string text = TRY(read_file(trial_settings_file(directory)));
  TrialSettings settings;
  JsonReader json(text);
  read_object(json, "host", settings.owner.host, "process", settings.owner.process, "mode",
              settings.mode, "backup", settings.backup, "outputs", settings.outputs);
  if (!json.ok() || settings.mode == Mode::unknown) {
    return fail("{} is damaged", trial_settings_file(directory));
  }
  return settings;
}

Status TrialSettings::write(const std::string& directory) const {
  JsonWriter json(0, Masking::none); // it holds only paths, which launches go by
  json.object([&] {
    json.field("host", owner.host);
    json.field("process", owner.process);
    json.field("mode", name_of(mode));
    json.field("backup", backup);
    json.field("outputs", outputs);
  });
  return replace_file(trial_settings_file(directory), json.take());
}

std::string trial_settings_file(const std::string& directory) {
  return join_path(directory, "trial.json");
}

std::string trial_rule_file(const std::string& directory) {
  return join_path(directory, "trial.toml");
}

std::string trial_journal(const std::string& directory) {
  return join_path(directory, "journal");
}

std::string trial_store(const std::string& directory) {
  return join_path(directory, "store");
}

Result<std::optional<Trial>> Trial::inherited() {
  const std::string directory = variable(k_trial_variable);
  if (directory.empty()) {
    return std::nullopt;
  }
  TrialSettings settings = TRY(TrialSettings::read(directory));
  if (settings.owner.has_ended()) {
    return fail("{} names a search that has ended", k_trial_variable);
  }
  return Trial(directory, std::move(settings));
}

Status Trial::amend(Policy& policy, const CommandSummary& summary,
                    std::string_view directory) const {
  if (m_settings.mode == TrialSettings::Mode::ordinary) {
    return success();
  }
  const std::string path = trial_rule_file(m_directory);
  RuleFile file = TRY(parse_rule_file(TRY(read_file(path)), path));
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
    return rule.origin.file == trial_rule_file(m_directory);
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
  const Backup backup(m_settings.backup);
  for (const std::string& path : files_written_by(plan)) {
    TRY_STATUS(backup.keep_or_note_absence(absolute_path(directory, path)));
  }
  if (m_settings.mode == TrialSettings::Mode::ordinary) {
    return supervisor.run_plan(plan);
  }

  const CommandSummary& summary = plan.decision.summary;
  const bool compiles = !summary.sources.empty() && summary.stage >= Stage::assembly;
  const bool is_changed = changes(plan, directory);
  TrialJobs jobs = {plan, supervisor, facts, directory, trial_store(m_directory)};
  if (m_settings.mode == TrialSettings::Mode::swap) {
    jobs.delivery = is_changed ? TrialJobs::Delivery::outdated : TrialJobs::Delivery::fresh;
  }
  // A dependency list that is dated 1970 would have make start again and again.
  const bool is_diverted = compiles || (is_changed && summary.links());
  const Outcome outcome = TRY(is_diverted ? jobs.run() : supervisor.run_plan(plan));
  if (outcome.succeeded() && jobs.delivery == TrialJobs::Delivery::outdated) {
    TRY_STATUS(outdate_ninja_fortran(summary));
  }
  return outcome;
}

} // namespace flagman
