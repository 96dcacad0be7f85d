#include "audit/difference.hpp"
#include "cli/common.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

std::string some_names(const Words& files) {
  constexpr size_t shown = 3;
  Words names(std::min(files.size(), shown));
  std::ranges::transform(std::span(files).first(names.size()), names.begin(), file_name);
  return join(names, ", ") +
         (files.size() > shown ? formatted(" and {} more", files.size() - shown) : "");
}

std::string removed(std::string_view text) {
  return styled(Stream::out, Style::red, text);
}

std::string added(std::string_view text) {
  return styled(Stream::out, Style::green, text);
}

void print_group(const ChangeGroup& group, size_t compared) {
  const bool is_all = group.files.size() == compared && compared > 1;
  print_line("{}", styled(Stream::out, Style::bold,
                          group.files.empty() ? "the whole build"
                                              : (is_all ? formatted("all {} files", compared)
                                                        : some_names(group.files))));
  Words gone;
  Words come;
  for (const Change& change : group.changes) {
    const std::string topic = change.topic.empty() ? "" : change.topic + ": ";
    if (!change.before.empty() && !change.after.empty()) {
      print_line("  {}{} -> {}", topic, removed(change.before), added(change.after));
    } else {
      (change.after.empty() ? gone : come).push_back(topic + change.before + change.after);
    }
  }
  print(gone.empty() ? "" : formatted("  {}\n", removed("- " + join(gone, " "))));
  print(come.empty() ? "" : formatted("  {}\n", added("+ " + join(come, " "))));
}

void print_as_text(const Difference& difference, const std::string& a, const std::string& b) {
  if (difference.exists()) {
    print_line("{} -> {}", removed(a), added(b));
  } else {
    print_line("no difference{}",
               difference.compared > 0 ? " in " + counted(difference.compared, "command") : "");
  }
  for (const ChangeGroup& group : difference.groups) {
    print_group(group, difference.compared);
  }
  print(difference.only_in_a.empty()
            ? ""
            : formatted("only in {}: {}\n", a, some_names(difference.only_in_a)));
  print(difference.only_in_b.empty()
            ? ""
            : formatted("only in {}: {}\n", b, some_names(difference.only_in_b)));
  if (!difference.unchecked.empty()) {
    const size_t others = difference.unchecked.size() - 1;
    print_line("not compared: {}{}", *difference.unchecked.begin(),
               others > 0 ? formatted(", and {} more", others) : "");
  }
}

void write_json(JsonWriter& json, const Difference& difference) {
  json.field("different", difference.exists());
  json.field("compared", difference.compared);
  json.key("roots").objects(difference.roots.names(), [&](const auto& root) {
    json.field("name", root.second);
    json.field("directory", root.first);
  });
  json.key("groups").objects(difference.groups, [&](const ChangeGroup& group) {
    json.field("files", group.files);
    json.key("changes").objects(group.changes, [&](const Change& change) {
      json.field("topic", change.topic.empty() ? "option" : change.topic);
      json.field("a", change.before);
      json.field("b", change.after);
    });
  });
  json.field("only_in_a", difference.only_in_a);
  json.field("only_in_b", difference.only_in_b);
  json.field("unchecked", Words(difference.unchecked.begin(), difference.unchecked.end()));
}

Result<int> run(const Arguments& arguments) {
  const Snapshot a = TRY(Snapshot::take(arguments.operands.front()));
  const Snapshot b = TRY(Snapshot::take(arguments.operands.back()));
  const Difference difference = TRY(find_difference(a, b, arguments.value("view") == "asked"));
  if (arguments.wants_json()) {
    print_json(4, [&](JsonWriter& json) { write_json(json, difference); });
  } else {
    print_as_text(difference, a.input.name, b.input.name);
  }
  return difference.exists() ? k_exit_findings : 0;
}

} // namespace

Subcommand diff_subcommand() {
  return {
      .name = "diff",
      .operands = "A B",
      .summary = "Compare two builds by meaning: compilers, options, rules and Kokkos",
      .example = "flagman diff build-that-fails make-that-works.log",
      .options = {{"view", "run|asked", "compare recorded commands after their rules, or before"},
                  k_format_option},
      .min_operands = 2,
      .max_operands = 2,
      .run = run};
}

} // namespace flagman
