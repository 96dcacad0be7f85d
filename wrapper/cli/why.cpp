#include "cli/common.hpp"
#include "inspecting/audit/failure_checks.hpp"
#include "inspecting/cure/mending.hpp"
#include "inspecting/diagnose/search.hpp"
#include "inspecting/ingest/recorded_build.hpp"
#include "inspecting/report/report.hpp"
#include "planning/toolchain/elf.hpp"
#include "state/spack_stage.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// An installer's log may name the build's, and that configure's.
constexpr int k_max_logs_followed = 3;
// Each search may take seconds.
constexpr size_t k_searched_causes = 3;

struct Answer {
  Report report;     // with no findings but the causes of a failure
  size_t others = 0; // the findings that were left out

  bool has_failed() const { return !report.findings.all.empty(); }
  // Null if it has not failed, or if that is known only from a program.
  const Diagnosis* first_cause() const {
    if (!has_failed()) {
      return nullptr;
    }
    const std::optional<Diagnosis>& diagnosis = report.findings.all.front().diagnosis;
    return diagnosis ? &*diagnosis : nullptr;
  }
};

// A directory without records may still hold the log of a configure.
Result<std::string> input_named(const std::string& name) {
  const std::string path = absolute_path(TRY(working_directory()), name);
  if (!is_directory(name) || SpackStage::around(path) || optional_of(find_journal(name))) {
    return name;
  }
  if (std::string log = join_path(name, "config.log"); is_regular_file(log)) {
    return log;
  }
  return fail("{} holds no records of a build. Give flagman why the build's output instead, as in "
              "`make 2>&1 | flagman why -`",
              path);
}

Result<Surroundings> surroundings_of(const std::string& input, const Arguments& arguments) {
  const std::string here = TRY(working_directory());
  Surroundings surroundings = {
      .gpu = TRY(policy_in_force(arguments)).machine.profile.arch,
      .directories = {here, std::string(parent_path(absolute_path(here, input)))}};
  if (arguments.has("program")) {
    surroundings.program = absolute_path(here, arguments.value("program"));
    TRY(ElfFile::read(surroundings.program));
  }
  return surroundings;
}

// The audit has searched for a recorded build, and leaves a log at what it says itself.
void search_for_logged_causes(Report& report, const Surroundings& surroundings, bool is_here) {
  std::vector<Finding>& causes = report.findings.all;
  for (Finding& finding : std::span(causes).first(std::min(causes.size(), k_searched_causes))) {
    if (!finding.diagnosis || !finding.diagnosis->is_from_log) {
      continue;
    }
    Diagnosis& diagnosis = *finding.diagnosis;
    // A GPU's error names no file, and only the programs that lie about are read for it.
    if (is_here || diagnosis.look == Look::gpu || diagnosis.look == Look::none ||
        was_made_here(diagnosis, surroundings.directories)) {
      search_machine(diagnosis, surroundings);
    } else {
      diagnosis.checked.emplace_back("Nothing was searched, since none of these files is here. If "
                                     "the log is this machine's, say --here.");
    }
    restate(finding);
  }
}

Result<Answer> answer_for(const std::string& input, const Arguments& arguments) {
  const Surroundings surroundings = TRY(surroundings_of(input, arguments));
  Answer answer;
  Findings& findings = answer.report.findings;
  TRY_STATUS(audit_input(input, policy_request(arguments), {}, answer.report));
  findings.put_in_order();
  // What the audit finds in a program is all there is to keep that from starting.
  const bool is_program = is_elf(input);
  answer.others = std::erase_if(findings.all, [&](const Finding& finding) {
    return !finding.diagnosis && !(is_program && finding.severity == "error");
  });
  findings.unchecked.clear();
  search_for_logged_causes(answer.report, surroundings,
                           arguments.has("here") || arguments.has("program"));
  return answer;
}

// Every run of configure writes a config.log, and the right one has the same last words.
bool is_of_same_run(const std::string& log, const Diagnosis& verdict) {
  const llvm::StringRef said = llvm::StringRef(verdict.errors.front().text).split("error: ").second;
  return file_name(log) != "config.log" ||
         (!said.empty() && contains(read_file_or_empty(log), said));
}

// A named log takes the place of one that only says that something failed.
std::optional<Answer> follow(const Answer& answer, const std::string& input,
                             const Arguments& arguments, int logs_left) {
  const Diagnosis* verdict = answer.first_cause();
  if (verdict == nullptr || verdict->role <= LineRole::error || logs_left == 0) {
    return std::nullopt;
  }
  for (const std::string& name : answer.report.conclusion.named_logs) {
    std::string log = name.starts_with('/') ? name : join_path(parent_path(input), name);
    if (is_directory(log)) {
      log = join_path(log, "config.log");
    }
    std::optional<Answer> inner;
    if (is_regular_file(log) && is_of_same_run(log, *verdict)) {
      inner = optional_of(answer_for(log, arguments));
    }
    if (!inner) {
      continue;
    }
    Answer best = follow(*inner, log, arguments, logs_left - 1).value_or(*inner);
    if (best.first_cause() != nullptr && best.first_cause()->role < verdict->role) {
      best.report.inputs.insert(best.report.inputs.begin(), answer.report.inputs.front());
      return best;
    }
  }
  return std::nullopt;
}

Result<Answer> answer_from_all_logs(const std::string& input, const Arguments& arguments) {
  Answer answer = TRY(answer_for(input, arguments));
  return follow(answer, input, arguments, k_max_logs_followed).value_or(answer);
}

// `written` holds the rules that --fix has added.
void print_answer(const Answer& answer, const Arguments& arguments, std::string_view written = "") {
  const Report& report = answer.report;
  if (arguments.wants_json()) {
    print_verbatim(report_as_json(report, [&](JsonWriter& json) {
      json.field("ending",
                 name_of(answer.has_failed() ? Ending::failed : report.conclusion.ending));
      json.field("last_lines", report.conclusion.last_lines);
      json.field_unless_empty("written", written);
    }));
    return;
  }
  if (answer.has_failed()) {
    print(causes_as_text(report));
    return;
  }
  print(conclusion_as_text(report));
  if (answer.others > 0) {
    print_line("flagman audit has {} on it.", counted(answer.others, "finding"));
  }
  if (file_name(report.inputs.front()) == k_spack_log) {
    print_line("Spack keeps the errors of a recipe's own code out of that log. It prints them, so "
               "try `spack install ... 2>&1 | flagman why -`.");
  }
}

Result<int> fix(const std::string& build, const Arguments& arguments) {
  const BuildTool tool = TRY(BuildTool::find(TRY(build_request(build, arguments))));
  const Mending mending = TRY(mend_build(tool, [&](const std::string& news) {
    if (!arguments.wants_json()) {
      print_line("{}", news);
      llvm::consumeError(flush_output());
    }
  }));
  Answer answer = {.report = {.inputs = {build}, .conclusion = {.ending = Ending::well}}};
  if (!mending.passes) {
    answer = TRY(answer_for(mending.attempts.empty() ? mending.log : build, arguments));
    prescribe(mending.attempts, answer.report.findings.all);
    answer.report.conclusion.ending = Ending::failed;
  }
  if (!mending.passes || arguments.wants_json()) {
    print_answer(answer, arguments, mending.rules);
  }
  return mending.passes ? 0 : k_exit_findings;
}

Result<int> run(const Arguments& arguments) {
  const std::string name = arguments.operands.empty() ? "." : arguments.operands.front();
  if ((arguments.has("try") || arguments.has("fix")) && !is_directory(name)) {
    return fail(
        "--try and --fix need the directory of a recorded build, since flagman runs nothing "
        "from a log or a bundle");
  }
  if (arguments.has("try") && arguments.has("fix")) {
    return fail("--try changes nothing and --fix does, so give only one");
  }
  if (arguments.has("fix")) {
    return fix(name, arguments);
  }
  Answer answer = TRY(answer_from_all_logs(TRY(input_named(name)), arguments));
  if (arguments.has("try")) {
    // No build tool runs, so it does not matter whether there is one.
    const BuildTool tool = TRY(BuildTool::find({.build = name, .make = "true"}));
    TRY_STATUS(try_cures(tool, answer.report.findings.all));
  }
  print_answer(answer, arguments);
  return answer.has_failed() ? k_exit_findings : 0;
}

} // namespace

Subcommand why_subcommand() {
  return {.operands = "[BUILD | STAGE | LOG | BUNDLE | PROGRAM | -]",
          .summary = "Name the first cause of a failed build or start-up, and its cure",
          .example = "make 2>&1 | flagman why -",
          .options = {{"try", "", "run the failed commands with each likely cure, in scratch"},
                      {"fix", "", "write the cures that work as rules, and build until it passes"},
                      k_make_option,
                      k_jobs_option,
                      {"here", "", "the log was made on this machine, so search it"},
                      {"program", "FILE", "the program that the log is the output of"},
                      k_machine_option,
                      k_use_option,
                      k_format_option},
          .max_operands = 1,
          .run = run};
}

} // namespace flagman
