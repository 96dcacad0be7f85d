#include "cli/common.hpp"
#include "inspecting/diff/difference.hpp"
#include "inspecting/report/page.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

std::string some_names(const Words& files) {
  constexpr size_t shown = 3;
  Words names(std::min(files.size(), shown));
  std::ranges::transform(std::span(files).first(names.size()), names.begin(), file_name);
  std::string text = join(names, ", ");
  if (files.size() > shown) {
    text += formatted(" and {} more", files.size() - shown);
  }
  return text;
}

std::string removed(std::string_view text) {
  return styled(Stream::out, Style::red, text);
}

std::string added(std::string_view text) {
  return styled(Stream::out, Style::green, text);
}

std::string heading_of(const ChangeGroup& group, size_t compared) {
  if (group.files.empty()) {
    return "the whole build";
  }
  const bool is_all = group.files.size() == compared && compared > 1;
  std::string heading = is_all ? formatted("all {} files", compared) : some_names(group.files);
  if (!group.configuration.empty()) {
    heading += formatted(", in {}", group.configuration);
  }
  return heading;
}

void print_group(const ChangeGroup& group, size_t compared) {
  print_line("{}", styled(Stream::out, Style::bold, heading_of(group, compared)));
  Words only_before;
  Words only_after;
  for (const Change& change : group.changes) {
    const std::string topic = change.topic.empty() ? "" : change.topic + ": ";
    if (change.after.empty()) {
      only_before.push_back(topic + change.before);
    } else if (change.before.empty()) {
      only_after.push_back(topic + change.after);
    } else {
      print_line("  {}{} -> {}", topic, removed(change.before), added(change.after));
    }
  }
  if (!only_before.empty()) {
    print_line("  {}", removed("- " + join(only_before, " ")));
  }
  if (!only_after.empty()) {
    print_line("  {}", added("+ " + join(only_after, " ")));
  }
}

void print_as_text(const Difference& difference, const std::string& a, const std::string& b) {
  if (difference.exists()) {
    print_line("{} -> {}", removed(a), added(b));
  } else if (difference.compared > 0) {
    print_line("no difference in {}", counted(difference.compared, "command"));
  } else {
    print_line("no difference");
  }
  for (const ChangeGroup& group : difference.groups) {
    print_group(group, difference.compared);
  }
  if (!difference.only_in_a.empty()) {
    print_line("only in {}: {}", a, some_names(difference.only_in_a));
  }
  if (!difference.only_in_b.empty()) {
    print_line("only in {}: {}", b, some_names(difference.only_in_b));
  }
  if (difference.unchecked.size() == 1) {
    print_line("not compared: {}", *difference.unchecked.begin());
  } else if (!difference.unchecked.empty()) {
    print_line("not compared: {}, and {} more", *difference.unchecked.begin(),
               difference.unchecked.size() - 1);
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
  json.key("groups").objects(difference.groups, [&](const ChangeGroup& group) {
    json.key("files").values(masked(group.files), shown);
    json.field_unless_empty("configuration", shown(group.configuration));
    json.key("changes").objects(group.changes, [&](const Change& change) {
      json.field("topic", change.topic.empty() ? "option" : shown(change.topic));
      json.field("a", for_page ? visible(change.before) : change.before);
      json.field("b", for_page ? visible(change.after) : change.after);
    });
  });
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
  return page_as_html({.modules = "elements address search diff",
                       .title = formatted("{} compared with {}", title_name(a), title_name(b)),
                       .data = json.take(),
                       .plain_text = plain_text_of(difference, a, b)});
}

Result<int> run(const Arguments& arguments) {
  const Snapshot a = TRY(Snapshot::take(arguments.operands.front()));
  const Snapshot b = TRY(Snapshot::take(arguments.operands.back()));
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
