#include "cli/common.hpp"
#include "inspecting/report/changes.hpp"
#include "inspecting/report/page.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

void print_as_text(const Difference& difference, const std::string& a, const std::string& b) {
  if (difference.exists()) {
    print_line("{}", arrow_text(a, b));
  } else if (difference.compared > 0) {
    print_line("no difference in {}", counted(difference.compared, "command"));
  } else {
    print_line("no difference");
  }
  for (const ChangeGroup& group : difference.groups) {
    print(text_of(group, difference.compared));
  }
  if (!difference.only_in_a.empty()) {
    print_line("only in {}: {}", a, some_file_names(difference.only_in_a));
  }
  if (!difference.only_in_b.empty()) {
    print_line("only in {}: {}", b, some_file_names(difference.only_in_b));
  }
  if (const Words& commits = difference.commits; !commits.empty()) {
    print_line("the sources are of other commits: {}",
               arrow_text(short_commit(commits.front()), short_commit(commits.back())));
  }
  constexpr size_t most_reasons = 5;
  size_t count = 0;
  for (const std::string& reason : difference.unchecked) {
    if (++count <= most_reasons) {
      const size_t more = count == most_reasons ? difference.unchecked.size() - count : 0;
      print_line("not compared: {}{}", reason, more > 0 ? formatted(", and {} more", more) : "");
    }
  }
}

// inspecting/report/page/diff.js reads this too, with the control characters spelled out.
void write_json(JsonWriter& json, const Difference& difference, bool for_page) {
  const auto shown = [&](const std::string& text) { return for_page ? shown_on_page(text) : text; };
  json.field("different", difference.exists());
  json.field("compared", difference.compared);
  json.key("roots").objects(difference.roots.names(), [&](const auto& root) {
    json.field("name", root.second);
    json.field("directory", shown(root.first));
  });
  write_groups(json.key("groups"), difference.groups, for_page);
  json.field_unless_empty("commits", difference.commits);
  json.key("only_in_a").values(masked(difference.only_in_a), shown);
  json.key("only_in_b").values(masked(difference.only_in_b), shown);
  json.key("unchecked").values(difference.unchecked, shown);
}

// What is left of the page without its script.
std::string plain_text_of(const Difference& difference, const std::string& a,
                          const std::string& b) {
  std::string text = formatted("{} -> {}\n", a, b);
  const auto add_list = [&](const std::string& heading, const Words& lines) {
    if (!lines.empty()) {
      text += formatted("\n{}:\n  {}\n", heading, join(masked(lines), "\n  "));
    }
  };
  for (const ChangeGroup& group : difference.groups) {
    text += "\n";
    text += group.files.empty() ? "the whole build" : counted(group.files.size(), "file");
    text += group.configuration.empty() ? "\n" : formatted(", in {}\n", group.configuration);
    for (const Change& change : group.changes) {
      text += formatted("  {}: {} -> {}\n", change.topic.empty() ? "option" : change.topic,
                        change.before.empty() ? "(none)" : shell_quote(change.before),
                        change.after.empty() ? "(none)" : shell_quote(change.after));
    }
    for (const std::string& file : masked(group.files)) {
      text += formatted("  in {}\n", file);
    }
  }
  add_list("only in " + a, difference.only_in_a);
  add_list("only in " + b, difference.only_in_b);
  add_list("not compared", {difference.unchecked.begin(), difference.unchecked.end()});
  return text + formatted("\n{} compared, {} only in the first build, {} only in the second\n",
                          counted(difference.compared, "command"), difference.only_in_a.size(),
                          difference.only_in_b.size());
}

std::string difference_as_page(const Difference& difference, const std::string& a,
                               const std::string& b) {
  JsonWriter json;
  json.object([&] {
    json.key("names").values(Words{a, b}, shown_on_page);
    write_json(json, difference, true);
  });
  return page_as_html({.modules = "elements address search changes diff",
                       .title = formatted("{} compared with {}", title_name(a), title_name(b)),
                       .data = json.take(),
                       .plain_text = plain_text_of(difference, a, b)});
}

Result<int> run(const Arguments& arguments) {
  const auto [a, b] =
      TRY(Snapshot::take_both(arguments.operands.front(), arguments.operands.back()));
  const Difference difference = TRY(find_difference(a, b, arguments.value("view") == "asked"));
  if (arguments.value("format") == "html") {
    TRY_STATUS(deliver(arguments.value("output"),
                       difference_as_page(difference, a.input.name, b.input.name)));
  } else if (arguments.has("output")) {
    return fail("--output is for --format html; redirect the other formats with >");
  } else if (arguments.wants_json()) {
    print_json(4, [&](JsonWriter& json) { write_json(json, difference, false); });
  } else {
    print_as_text(difference, a.input.name, b.input.name);
  }
  return difference.exists() ? k_exit_findings : 0;
}

} // namespace

Subcommand diff_subcommand() {
  return {
      .operands = "A B",
      .summary = "Compare two builds by meaning: compilers, options, variables, rules and Kokkos",
      .example = "flagman diff build-that-fails make-that-works.log",
      .options = {{"view", "run|asked", "compare recorded commands after their rules, or before"},
                  {"format", "text|json|html", "how to print the result"},
                  {"output", "FILE", "write the HTML page to FILE", 'o'}},
      .min_operands = 2,
      .max_operands = 2,
      .run = run};
}

} // namespace flagman
