#include "inspecting/bisect/build_laboratory.hpp"

#include "inspecting/bisect/code_digest.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_most_listed_suspects = 16;
constexpr size_t k_most_named_files = 3;
constexpr size_t k_longest_shown_cure = 40;

std::string key_of(const Treatment& treatment) {
  std::string text;
  for (const auto& [file, cure] : treatment) {
    text += formatted("{} {}\n", file, cure_text(cure));
  }
  return "build-" + digest(text);
}

// In the logbook: "built" or "failed", "=IDENTITY", then "+FILE" if changed and "-FILE" if broken.
Words words_of(const TrialBuild& build) {
  Words words = {build.succeeded ? "built" : "failed", "=" + build.identity};
  for (const size_t file : build.changed) {
    words.push_back(formatted("+{}", file));
  }
  for (const size_t file : build.broken) {
    words.push_back(formatted("-{}", file));
  }
  return words;
}

TrialBuild build_of(const Words& words) {
  TrialBuild build = {.succeeded = words.front() == "built"};
  for (const std::string& word : words) {
    size_t file = 0;
    if (word.starts_with('=')) {
      build.identity = word.substr(1);
    } else if (llvm::to_integer(word.substr(1), file, 10)) {
      (word.starts_with('+') ? build.changed : build.broken).insert(file);
    }
  }
  return build;
}

// Without what may differ between two runs of one makefile: the compiler's directory, and the
// value of a macro, which may be the time.
Words lasting_words(Words words) {
  words.front() = std::string(file_name(words.front()));
  for (std::string& word : words) {
    if (word.starts_with("-D")) {
      word = word.substr(0, word.find('='));
    }
  }
  return words;
}

Words written_rules_of(const Record& record, std::string_view trials) {
  Words ids;
  for (const AppliedRule& rule : record.rules) {
    if (rule.origin.file.starts_with('/') && !rule.origin.file.starts_with(trials)) {
      ids.push_back(rule.id);
    }
  }
  return ids;
}

std::string some_of(const std::set<std::string>& paths) {
  if (paths.size() == 1) {
    return *paths.begin();
  }
  return formatted("{} and {}", *paths.begin(), counted(paths.size() - 1, "other file"));
}

} // namespace

Result<TrialBuild> BuildLaboratory::build(const Treatment& treatment) {
  if (treatment.empty()) {
    return TrialBuild{.succeeded = true};
  }
  const auto make_it = [&]() -> Result<Words> { return words_of(TRY(make(treatment))); };
  const TrialBuild build = build_of(TRY(m_runner.logbook().remembered(key_of(treatment), make_it)));
  if (m_broadest.empty() && !build.changed.empty()) {
    m_broadest = treatment;
  }
  if (build.succeeded) {
    m_compiled.insert(treatment.begin(), treatment.end());
  }
  return build;
}

Status BuildLaboratory::run_round(std::span<const Question> questions) {
  std::vector<WantedRun> wanted;
  for (const Question& question : questions) {
    wanted.push_back({question.key, experiment_for(question.treatment), question.identity,
                      title_of(question.treatment)});
  }
  return m_runner.run_round(wanted, questions.front().runs_to_come);
}

Result<bool> BuildLaboratory::broadest_passes(bool is_in_place, size_t runs, size_t width) {
  WantedRun run = {.experiment = experiment_for(m_broadest),
                   .identity = TRY(build(m_broadest)).identity,
                   .title = title_of(m_broadest) + (is_in_place ? ", in the build itself" : ""),
                   .is_in_place = is_in_place};
  const auto has_passed = [&](const WantedRun& made) { return recall(made.key) == Verdict::pass; };
  std::vector<WantedRun> round;
  for (size_t left = m_broadest.empty() ? 0 : runs; left-- > 0;) {
    run.key = formatted("broadest {} {}", is_in_place, left);
    round.push_back(run);
    if (round.size() == width || left == 0) {
      TRY_STATUS(m_runner.run_round(round, left));
      if (std::ranges::any_of(round, has_passed)) {
        return true;
      }
      round.clear();
    }
  }
  return false;
}

void BuildLaboratory::take_note(const Lead& lead) {
  m_lead = lead;
  if (lead.is_narrowest) {
    print_to_error(formatted("{} A cure, yet to be confirmed:\n{}",
                             styled(Stream::error, Style::bold, "Found."),
                             lines_for(lead.passing)));
  }
}

std::string BuildLaboratory::lines_for(const Treatment& treatment) const {
  std::string lines;
  for (const auto& [file, cure] : treatment) {
    lines += formatted("  {}  {}\n", m_suspects[file].path, cure_text(cure));
  }
  return lines;
}

std::string BuildLaboratory::known_so_far() const {
  if (!m_lead) {
    return "";
  }
  const auto& [passing, among, is_narrowest] = *m_lead;
  const std::string fails = "Known so far: the test fails on the build as it stands";
  if (passing.empty()) {
    return fails + ".\n";
  }
  if (among.empty()) {
    return formatted("{}, and has passed with this rule, which is not confirmed{}.\n\n{}\n", fails,
                     is_narrowest ? "" : " and may be broader than it has to be",
                     m_rules.text_for(passing));
  }
  std::string text = formatted("{}, and passes with {}. A file that needs that is among {}:\n",
                               fails, title_of(passing), counted(among.size(), "suspect"));
  for (const size_t file : std::span(among).first(std::min(among.size(), k_most_listed_suspects))) {
    text += formatted("  {}\n", m_suspects[file].path);
  }
  if (among.size() > k_most_listed_suspects) {
    text += formatted("  ... up to {}\n", m_suspects[among.back()].path);
  }
  return text;
}

Experiment BuildLaboratory::experiment_for(const Treatment& treatment) const {
  Experiment experiment = {.rules = m_rules.text_for(treatment)};
  std::set<const Record*> seen;
  for (const auto& [file, cure] : treatment) {
    for (const Record* compile : m_suspects[file].compiles) {
      if (!seen.insert(compile).second) {
        continue;
      }
      experiment.steps.push_back(compile);
      // Each Fortran module is there already, and no ladder changes one.
      if (!m_compiled.contains({file, cure})) {
        experiment.unordered.push_back(compile);
      }
    }
  }
  return experiment;
}

Words BuildLaboratory::notes() const {
  Words notes;
  if (!m_skipped.empty()) {
    notes.push_back(formatted("The search has left out {}, which `{}` does not compile.",
                              some_of(m_skipped), m_bench.tool().command));
  }
  if (!m_runner.unlinked().empty()) {
    notes.push_back(formatted("No trial has reached {}, which `{}` does not link.",
                              some_of(m_runner.unlinked()), m_bench.tool().command));
  }
  if (!m_other_rules.empty()) {
    notes.push_back(formatted("{} had been built under other rules than those now in force, so "
                              "the trials changed more than they say. Rebuild from clean first.",
                              some_of(m_other_rules)));
  }
  if (!m_failed_logs.empty()) {
    notes.push_back(formatted("{} did not build; see {}.", counted(m_failed_logs.size(), "trial"),
                              *m_failed_logs.begin()));
  } else if (!m_compiled.empty() && m_broadest.empty()) {
    notes.emplace_back("The options that were tried changed the code of no object. They were in "
                       "effect already, or the compiler ignores them.");
  }
  return notes;
}

std::string BuildLaboratory::title_of(const Treatment& treatment) const {
  if (treatment.empty()) {
    return "the build as it stands";
  }
  Words each;
  std::set<std::string> cures;
  for (const auto& [file, cure] : treatment) {
    cures.insert(cure_text(cure));
    each.push_back(formatted("{} with {}", file_name(m_suspects[file].path), cure_text(cure)));
  }
  if (each.size() == 1 || (each.size() <= k_most_named_files && cures.size() > 1)) {
    return join(each, ", ");
  }
  const bool is_short = cures.size() == 1 && cures.begin()->size() <= k_longest_shown_cure;
  return formatted("{} of {} files with {}", each.size(), m_suspects.size(),
                   is_short ? *cures.begin() : "safer options");
}

Result<TrialBuild> BuildLaboratory::make(const Treatment& treatment) {
  const Experiment experiment = experiment_for(treatment);
  if (experiment.unordered.size() > k_most_named_files) {
    print_to_error(formatted("compiling {}\n", title_of(treatment)));
  }
  const Rebuild rebuild = TRY(m_bench.rebuild(experiment));
  TRY_STATUS(check_commands(rebuild));
  if (!rebuild.succeeded) {
    return explain_failure(treatment, rebuild);
  }
  const TrialBuild build = TRY(examine(treatment, rebuild));
  TRY_STATUS(m_runner.copy_program(build.identity));
  return build;
}

// A trial proves something only if the cure is all that differs.
Status BuildLaboratory::check_commands(const Rebuild& rebuild) {
  const std::string_view trials = parent_path(m_bench.log_directory());
  for (const auto& [key, now] : rebuild.records) {
    const auto known = m_bench.graph().records().find(key);
    if (known == m_bench.graph().records().end() || now.step != Step::compile) {
      continue;
    }
    const Record& before = known->second;
    if (lasting_words(now.asked) != lasting_words(before.asked)) {
      return fail("`{}` does not compile as this build did; give --make the command that made it\n"
                  "  recorded: {}\n  now:      {}",
                  m_bench.tool().command, shell_line(before.asked), shell_line(now.asked));
    }
    if (written_rules_of(now, trials) != written_rules_of(before, trials)) {
      m_other_rules.insert(key);
    }
  }
  return success();
}

Result<TrialBuild> BuildLaboratory::examine(const Treatment& treatment, const Rebuild& rebuild) {
  TrialBuild build = {.succeeded = true};
  Variables changed_codes;
  size_t skipped = 0;
  for (const auto& [file, cure] : treatment) {
    const Suspect& suspect = m_suspects[file];
    const auto was_run = [&](const Record* step) { return rebuild.records.contains(step->key()); };
    if (std::ranges::none_of(suspect.compiles, was_run)) {
      m_skipped.insert(suspect.path);
      ++skipped;
    }
    for (const Record* compile : suspect.compiles) {
      for (const std::string& output : was_run(compile) ? outputs_of(*compile) : Words{}) {
        // A makefile may remove an object once it is linked.
        const std::string code = optional_of(code_digest(output)).value_or(key_of(treatment));
        if (code != m_runner.untreated_code(output)) {
          changed_codes[output] = code;
          build.changed.insert(file);
        }
      }
    }
  }
  if (skipped == treatment.size()) {
    return fail("`{}` did not compile {} again, although it is out of date; give --make the "
                "command that made this build",
                m_bench.tool().command, some_of(m_skipped));
  }
  for (const auto& [output, code] : changed_codes) {
    build.identity = digest(build.identity + output + code);
  }
  return build;
}

Result<TrialBuild> BuildLaboratory::explain_failure(const Treatment& treatment,
                                                    const Rebuild& rebuild) {
  TrialBuild build;
  for (const auto& [file, cure] : treatment) {
    for (const Record* compile : m_suspects[file].compiles) {
      const auto ran = rebuild.records.find(compile->key());
      if (ran != rebuild.records.end() && ran->second.failed()) {
        build.broken.insert(file);
      }
    }
  }
  if (build.broken.empty()) {
    TRY_STATUS(m_bench.install({})); // stops the search if the build no longer works at all
  }
  m_failed_logs.insert(rebuild.log);
  print_to_error(formatted("cannot build {}; see {}\n", title_of(treatment), rebuild.log));
  return build;
}

} // namespace flagman
