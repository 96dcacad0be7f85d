#include "inspecting/report/changes.hpp"

#include "inspecting/report/page.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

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
  std::string heading = is_all ? formatted("all {} files", compared) : some_file_names(group.files);
  if (!group.configuration.empty()) {
    heading += formatted(", in {}", group.configuration);
  }
  return heading;
}

} // namespace

std::string arrow_text(std::string_view before, std::string_view after) {
  return formatted("{} -> {}", removed(before), added(after));
}

std::string short_commit(std::string_view commit) {
  return std::string(commit.substr(0, 12));
}

std::string text_of(const ChangeGroup& group, size_t compared, std::string_view indent) {
  std::string text =
      formatted("{}{}\n", indent, styled(Stream::out, Style::bold, heading_of(group, compared)));
  const auto add_line = [&](const std::string& line) {
    text += formatted("{}  {}\n", indent, line);
  };
  Words only_before;
  Words only_after;
  for (const Change& change : group.changes) {
    const std::string topic = change.topic.empty() ? "" : change.topic + ": ";
    if (change.after.empty()) {
      only_before.push_back(topic + change.before);
    } else if (change.before.empty()) {
      only_after.push_back(topic + change.after);
    } else {
      add_line(topic + arrow_text(change.before, change.after));
    }
  }
  if (!only_before.empty()) {
    add_line(removed("- " + join(only_before, " ")));
  }
  if (!only_after.empty()) {
    add_line(added("+ " + join(only_after, " ")));
  }
  return text;
}

void write_groups(JsonWriter& json, std::span<const ChangeGroup> groups, bool for_page) {
  const auto shown = [&](const std::string& text) { return for_page ? shown_on_page(text) : text; };
  json.objects(groups, [&](const ChangeGroup& group) {
    json.key("files").values(masked(group.files), shown);
    json.field_unless_empty("configuration", shown(group.configuration));
    json.key("changes").objects(group.changes, [&](const Change& change) {
      json.field("topic", change.topic.empty() ? "option" : shown(change.topic));
      json.field("a", for_page ? visible(change.before) : change.before);
      json.field("b", for_page ? visible(change.after) : change.after);
    });
  });
}

} // namespace flagman
