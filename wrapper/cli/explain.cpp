#include "cli/common.hpp"
#include "inspecting/ingest/past_facts.hpp"
#include "inspecting/ingest/recorded_build.hpp"
#include "inspecting/ingest/redactor.hpp"
#include "launch/roles.hpp"
#include "planning/plan/unity.hpp"
#include "running/chain/chain.hpp"
#include "running/final_plan.hpp"
#include "state/build_tree.hpp"
#include "state/recorder.hpp"
#include "state/redaction.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

std::string shown(const Words& command) {
  return shell_line(masked(command));
}

void print_edit(const Edit& edit) {
  if (!edits_options(edit.action)) {
    print_row("", formatted("{}: {}", name_of(edit.action), join(masked(edit.added), " ")));
    return;
  }
  if (!edit.removed.empty()) {
    print_row("", styled(Stream::out, Style::red, "- " + shown(edit.removed)));
  }
  if (!edit.added.empty()) {
    print_row("", styled(Stream::out, Style::green, "+ " + shown(edit.added)));
  }
}

void print_rule(const AppliedRule& rule) {
  const std::string id = styled(Stream::out, Style::bold, rule.id);
  print_row("rule", formatted("{} ({})", id, rule.origin.text()));
  print_row("", replace_all(trim(rule.why), "\n", " "));
  std::ranges::for_each(rule.edits, print_edit);
  if (rule.edits.empty()) {
    print_row("", "(matches, but the command needs no change)");
  }
  print("\n");
}

void print_failure(const Record& record) {
  print("\n");
  if (record.signal != 0) {
    print_row("failed", formatted("on signal {}", record.signal));
  } else {
    print_row("failed", formatted("with status {}", record.exit_status));
  }
  const std::string output = without_colours(record.diagnostics);
  for (std::string_view rest = output; !rest.empty();) {
    print_row("", llvm::StringRef(take_line(rest)).rtrim('\r'));
  }
}

// What was changed, and why, comes before the commands, which may fill the screen.
void print_text(const Record& record, const UnknownFacts& unknown) {
  for (const bool has_edits : {true, false}) {
    for (const AppliedRule& rule : record.rules) {
      if (rule.edits.empty() != has_edits) {
        print_rule(rule);
      }
    }
  }
  for (const std::string& note : record.notes) {
    print_row("note", note);
  }
  for (const auto& fact : unknown) {
    print_row("note", text_of(fact));
  }
  if (!unknown.empty()) {
    print_row("", formatted("state a fact as in --assume {}=VALUE", unknown.begin()->first));
  }
  if (!record.machine.empty()) {
    print_row("machine", record.machine);
  }
  print_row("asked", shown(record.asked));
  for (const Run& run : record.runs) {
    print_row("runs", shown(run.arguments));
  }
  if (record.runs.empty()) {
    print_row("runs", "unchanged");
  }
  if (!record.chain.empty()) {
    print_row("through", shown(record.chain));
  }
  if (record.failed()) {
    print_failure(record);
  }
}

void print_records(const std::vector<Record>& records, const UnknownFacts& unknown,
                   const Arguments& arguments) {
  for (const Record& record : records) {
    learn_secrets(record);
  }
  if (!arguments.wants_json()) {
    for (const Record& record : records) {
      if (&record != records.data()) {
        print("\n");
      }
      print_text(record, unknown);
    }
    return;
  }
  print_json(5, [&](JsonWriter& json) {
    json.key("commands").objects(records, [&](const Record& record) {
      json.field("directory", record.directory);
      json.field("machine", record.machine);
      json.field("asked", record.asked);
      std::vector<Run> runs = record.runs;
      if (runs.empty()) {
        runs.push_back({record.asked});
      }
      json.key("run").objects(runs,
                              [&](const Run& run) { json.field("arguments", run.arguments); });
      json.field("chain", record.chain);
      json.field("notes", record.notes);
      write_rules(json.key("rules"), record.rules);
      if (record.failed()) {
        json.field("exit_status", record.exit_status);
        json.field("signal", record.signal);
        json.field("diagnostics", record.diagnostics);
      }
    });
    write_unknown_facts(json, unknown);
  });
}

Result<int> print_why_not(const Arguments& arguments, const CompileRequest& request,
                          const Policy& policy, Facts& facts) {
  const std::string id = arguments.value("why-not");
  const auto disabled = std::ranges::find(policy.disabled, id, &Reference::name);
  std::string reason;
  std::string origin;
  if (const Rule* rule = policy.find_rule(id)) {
    reason = TRY(why_not(*rule, request, policy, facts));
    origin = formatted(" ({})", rule->origin.text());
  } else if (disabled != policy.disabled.end()) {
    reason = "it is disabled at " + disabled->named_by;
  } else if (const std::string home = builtin_home_of(id); !home.empty()) {
    reason = formatted("it belongs to {}, which is not in use here", home);
  } else {
    const Words ids = ids_of(policy.rules);
    return fail(R"(no rule is named "{}"; the nearest is "{}")", id, nearest(id, ids));
  }
  if (!arguments.wants_json()) {
    print_line("{}{} {}", id, origin, reason.empty() ? "does apply" : "does not apply: " + reason);
    return 0;
  }
  print_json(1, [&](JsonWriter& json) {
    json.field("id", id);
    json.field("applies", reason.empty());
    json.field("reason", reason);
  });

  return 0;
}

void note_assumptions(Record& record, const Plan& plan, Facts& facts) {
  if (std::string misfit = misfit_of_compiler(plan.decision, facts); !misfit.empty()) {
    record.notes.push_back(std::move(misfit));
  }
  if (!facts.assumptions.empty() && variable_is_on("FLAGMAN_DISABLE")) {
    record.notes.emplace_back("FLAGMAN_DISABLE is set, so no rule applies");
  }
}

Result<int> explain_command(const Arguments& arguments) {
  const std::string directory = TRY(working_directory());
  Words words = arguments.operands;
  // flagman-c++ and its like stand for the compiler that they would run.
  const std::string argv0 = words.front();
  const bool is_role = role_of(file_name(argv0)) == Role::compiler;
  if (is_role) {
    words.front() = file_name(argv0);
  }
  Invocation invocation = is_role ? TRY(read_invocation(words, argv0)) : invocation_of(words);
  const PolicyRequest asked = TRY(assuming_request(arguments));
  LiveFacts facts;
  facts.assumptions = asked.assumptions;
  follow_ccache(invocation, facts);
  facts.turn_to_program(invocation.words.front());
  const CompileRequest request = TRY(make_request(invocation, directory, facts));
  const Command command = parse_request(request, facts);
  BuildTree tree = find_nearby_build_tree(directory);
  add_rules_elsewhere(tree, build_command(summarize(command), directory, ""));
  const Policy policy = TRY(policy_for(tree.project_candidates, asked));
  if (arguments.has("why-not")) {
    return print_why_not(arguments, request, policy, facts);
  }
  const Plan plan =
      TRY(make_plan(request, policy, facts, join_path(temporary_directory(), "flagman-XXXX")));
  Record record = record_of(request, plan, policy, facts);
  const Words chain = merge_chains(invocation.chain, policy.chain);
  // The forecast runs this machine's nvcc and caches.
  if (facts.assumptions.empty()) {
    TRY_STATUS(add_forecast(record, plan, policy, chain, tree.journal, facts));
  }
  note_assumptions(record, plan, facts);
  redact(record.rules, policy);
  const bool names_machine =
      facts.assumptions.find("machine") != nullptr || facts.assumptions.find("host") != nullptr;
  const Sight sight = names_machine ? Sight::other_machine : Sight::words;
  print_records({record}, TRY(unknown_facts(request, policy, facts, sight)), arguments);
  return 0;
}

// The absolute paths by which a user may name a record.
Words files_of(const Record& record) {
  Words files = {absolute_path(record.directory, record.output)};
  for (const std::string& source : record.sources) {
    const std::string path = absolute_path(record.directory, source);
    files.push_back(path);
    if (is_unity_source(path)) {
      DiskFacts facts;
      facts.recall(record.environment, record.toolchain);
      const Command command = Command::parse(record.asked, facts.dialect_of(record.asked.front()));
      append(files, members_of(record, source, command, facts));
    }
  }
  return files;
}

// Plans recorded commands under today's rules. A record may be a stranger's, so the compiler that
// it names is not run.
Result<int> explain_again(std::vector<Record>& records, const RecordedBuild& build,
                          const Arguments& arguments) {
  const PolicyRequest asked = TRY(assuming_request(arguments));
  PastFacts facts(TRY(Input::open(build.path)), asked.assumptions);
  UnknownFacts unknown;
  for (Record& record : records) {
    const CompileRequest request = facts.turn_to({record, LauncherPrefix()});
    const Policy policy =
        TRY(policy_for(find_build_tree(record.directory).project_candidates, asked));
    if (arguments.has("why-not")) {
      return print_why_not(arguments, request, policy, facts);
    }
    const Plan plan = TRY(make_plan(request, policy, facts, "/tmp/flagman-XXXX"));
    const bool is_moved = record.machine != policy.machine.profile.name;
    merge(unknown,
          TRY(unknown_facts(request, policy, facts, is_moved ? Sight::other_build : Sight::words)));
    Record again = {.directory = record.directory,
                    .asked = record.asked,
                    .rules = plan.rules,
                    .notes = plan.notes,
                    .machine = policy.machine.profile.name};
    again.runs = runs_of(plan);
    note_assumptions(again, plan, facts);
    redact(again.rules, policy);
    record = std::move(again);
  }
  print_records(records, unknown, arguments);
  return 0;
}

Result<int> explain_recorded(const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  const std::string path = absolute_path(TRY(working_directory()), name);
  std::vector<Record> exact;
  std::vector<Record> by_ending;
  const RecordedBuild build = TRY(RecordedBuild::find(arguments.value("build")));
  const std::string masked_name = build.is_redacted() ? Redactor().text(name) : name;
  const auto is_meant = [&](const std::string& file) {
    // A stamp has names of its own for the top directories.
    const std::string_view below_root = llvm::StringRef(file).substr(file.find('/', 1));
    return file.ends_with("/" + name) || file.ends_with("/" + masked_name) ||
           (build.stamp && !below_root.empty() && path.ends_with(below_root));
  };
  TRY(build.read([&](const Record& record) {
    const Words files = files_of(record);
    if (has(files, path)) {
      exact.push_back(record);
    } else if (std::ranges::any_of(files, is_meant)) {
      by_ending.push_back(record);
    }
    return success();
  }));
  std::vector<Record>& records = exact.empty() ? by_ending : exact;
  if (records.empty()) {
    Words libraries;
    if (build.stamp) {
      append(libraries, llvm::make_first_range(build.stamp->libraries));
    }
    return fail(
        "{} has no record of {}; `flagman db` lists the sources that it has{}", build.path, name,
        libraries.empty() ? "" : ". These have stamps of their own: " + join(libraries, ", "));
  }
  if (arguments.has("why-not") || arguments.has("assume") || arguments.has("machine") ||
      arguments.has("use")) {
    return explain_again(records, build, arguments);
  }
  print_records(records, {}, arguments);
  return 0;
}

Result<int> run(const Arguments& arguments) {
  if (!arguments.has("build")) {
    return explain_command(arguments);
  }
  if (arguments.operands.size() > 1) {
    return fail("--build takes one source, after all options");
  }
  return explain_recorded(arguments);
}

} // namespace

Subcommand explain_subcommand() {
  return {.operands = "COMPILER ARGS... | --build DIR SOURCE",
          .summary = "Show each edit with its rule and reason, and the command that would run",
          .example = "flagman explain g++ -O3 -c kernel.cpp",
          .options = {{"build", "DIR",
                       "explain what DIR or a stamped program holds on a source or an output"},
                      {"why-not", "ID", "name the condition that keeps this rule from applying"},
                      k_machine_option,
                      k_use_option,
                      k_assume_option,
                      k_format_option},
          .min_operands = 1,
          .takes_command = true,
          .run = run};
}

} // namespace flagman
