#include "cli/common.hpp"
#include "launch/build_tree.hpp"
#include "launch/chain.hpp"
#include "launch/launcher.hpp"
#include "launch/recorded_build.hpp"
#include "launch/recorder.hpp"
#include "launch/runner.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

void print_edit(const Edit& edit) {
  if (listed("language compiler env warn deny runtime", edit.action)) {
    print_row("", formatted("{}: {}", edit.action, join(edit.added, " ")));
    return;
  }
  if (!edit.removed.empty()) {
    print_row("", styled(Stream::out, Style::red, "- " + shell_line(edit.removed)));
  }
  if (!edit.added.empty()) {
    print_row("", styled(Stream::out, Style::green, "+ " + shell_line(edit.added)));
  }
}

void print_text(const Record& record) {
  print_row("asked", shell_line(record.asked));
  for (const Run& run : record.runs) {
    print_row("runs", shell_line(run.arguments));
  }
  if (record.runs.empty()) {
    print_row("runs", "unchanged");
  }
  if (!record.chain.empty()) {
    print_row("through", shell_line(record.chain));
  }
  if (!record.machine.empty()) {
    print_row("machine", record.machine);
  }
  for (const std::string& note : record.notes) {
    print_row("note", note);
  }
  for (const AppliedRule& rule : record.rules) {
    print("\n");
    print_row("rule",
              formatted("{} ({})", styled(Stream::out, Style::bold, rule.id), rule.origin.text()));
    print_row("", replace_all(trim(rule.why), "\n", " "));
    std::ranges::for_each(rule.edits, print_edit);
    if (rule.edits.empty()) {
      print_row("", "(matches, but the command needs no change)");
    }
  }
}

void print_records(const std::vector<Record>& records, const Arguments& arguments) {
  if (!arguments.wants_json()) {
    for (const Record& record : records) {
      print(&record == records.data() ? "" : "\n");
      print_text(record);
    }
    return;
  }
  print_json(5, [&](JsonWriter& json) {
    json.key("commands").objects(records, [&](const Record& record) {
      json.field("directory", record.directory);
      json.field("machine", record.machine);
      json.field("asked", record.asked);
      json.key("run").objects(record.runs.empty() ? std::vector<Run>{{record.asked}} : record.runs,
                              [&](const Run& run) { json.field("arguments", run.arguments); });
      json.field("chain", record.chain);
      json.field("notes", record.notes);
      write_rules(json.key("rules"), record.rules);
    });
  });
}

Result<int> print_why_not(const Arguments& arguments, const Request& request, const Policy& policy,
                          Facts& facts) {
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
    Words ids(policy.rules.size());
    std::ranges::transform(policy.rules, ids.begin(), &Rule::id);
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

Result<int> explain_command(const Arguments& arguments, Words words, const std::string& directory) {
  // flagman-c++ and its like stand for the compiler that they would run.
  const std::string argv0 = words.front();
  const bool is_role = role_of(file_name(argv0)) == Role::compiler;
  words.front() = is_role ? std::string(file_name(argv0)) : argv0;
  const Call call = is_role ? TRY(read_call(words, argv0)) : call_of(words);
  LiveFacts facts(Nesting{.depth = 1}.variables());
  const Request request = TRY(make_request(call, directory, facts));
  const Policy policy = TRY(policy_for(find_build_tree(directory).project_candidates));
  if (arguments.has("why-not")) {
    return print_why_not(arguments, request, policy, facts);
  }
  const Plan plan =
      TRY(make_plan(request, policy, facts, join_path(temporary_directory(), "flagman-XXXX")));
  Record record = record_of(request, plan, policy, facts);
  for (const Job& job : plan.jobs) {
    const ChainChoice choice = choose_chain(merge_chains(call.chain, policy.chain), job, facts);
    record.chain = choice.words.empty() ? record.chain : choice.words;
    append(record.notes, choice.notes);
  }
  print_records({record}, arguments);
  return 0;
}

Result<int> explain_recorded(const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  const std::string path = absolute_path(TRY(working_directory()), name);
  std::vector<Record> exact;
  std::vector<Record> by_ending;
  const std::string journal = TRY(find_journal(arguments.value("build")));
  TRY(read_recorded_build(journal, [&](const Record& record) {
    Words files = record.sources;
    files.push_back(record.output);
    for (std::string& file : files) {
      file = absolute_path(record.directory, file);
    }
    if (has(files, path)) {
      exact.push_back(record);
    } else if (std::ranges::any_of(
                   files, [&](const std::string& file) { return file.ends_with("/" + name); })) {
      by_ending.push_back(record);
    }
    return success();
  }));
  const std::vector<Record>& records = exact.empty() ? by_ending : exact;
  if (records.empty()) {
    return fail("{} has no record of {}; `flagman db` lists the sources that it has", journal,
                name);
  }
  if (arguments.has("why-not")) {
    return explain_command(arguments, records.front().asked, records.front().directory);
  }
  print_records(records, arguments);
  return 0;
}

Result<int> run(const Arguments& arguments) {
  if (!arguments.has("build")) {
    return explain_command(arguments, arguments.operands, TRY(working_directory()));
  }
  if (arguments.operands.size() > 1) {
    return fail("--build takes one source, after all options");
  }
  return explain_recorded(arguments);
}

} // namespace

Subcommand explain_subcommand() {
  return {
      .name = "explain",
      .operands = "COMPILER ARGS... | --build DIR SOURCE",
      .summary = "Show the command that would run, and each edit with its rule and reason",
      .example = "flagman explain g++ -O3 -c kernel.cpp",
      .options = {{"build", "DIR", "explain what was recorded for a source or an output in DIR"},
                  {"why-not", "ID", "name the condition that keeps this rule from applying"},
                  k_format_option},
      .min_operands = 1,
      .takes_command = true,
      .run = run};
}

} // namespace flagman
