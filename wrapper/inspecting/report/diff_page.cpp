// Writes the data of the page for diff, in the form that inspecting/report/page/diff.js reads.
#include "inspecting/report/diff_page.hpp"

#include "inspecting/report/page.hpp"
#include "support/console.hpp"
#include "support/json_writer.hpp"

namespace flagman {
namespace {

// What is left of the page without its script.
std::string plain_text_of(const Difference& difference) {
  std::string text;
  for (const ChangeGroup& group : difference.groups) {
    text += group.files.empty() ? "the whole build" : counted(group.files.size(), "file");
    text += "\n";
    for (const Change& change : group.changes) {
      text += formatted("  {}: {} -> {}\n", change.topic.empty() ? "option" : change.topic,
                        change.before.empty() ? "(none)" : shell_quote(change.before),
                        change.after.empty() ? "(none)" : shell_quote(change.after));
    }
  }
  return text + formatted("{} compared, {} only in the first build, {} only in the second\n",
                          counted(difference.compared, "command"), difference.only_in_a.size(),
                          difference.only_in_b.size());
}

} // namespace

std::string difference_as_page(const Difference& difference, const std::string& a,
                               const std::string& b) {
  JsonWriter json;
  const auto write_all = [&](std::string_view key, const auto& texts) {
    json.key(key).array([&] {
      for (const std::string& text : texts) {
        json.value(shown_on_page(text));
      }
    });
  };
  json.object([&] {
    write_all("names", Words{a, b});
    json.field("compared", difference.compared);
    json.key("roots").objects(difference.roots.names(), [&](const auto& root) {
      json.field("name", root.second);
      json.field("directory", shown_on_page(root.first));
    });
    json.key("groups").objects(difference.groups, [&](const ChangeGroup& group) {
      json.field("configuration", shown_on_page(group.configuration));
      write_all("files", group.files);
      json.key("changes").objects(group.changes, [&](const Change& change) {
        json.field("topic", shown_on_page(change.topic));
        json.field("a", visible(change.before));
        json.field("b", visible(change.after));
      });
    });
    write_all("onlyInA", difference.only_in_a);
    write_all("onlyInB", difference.only_in_b);
    write_all("unchecked", difference.unchecked);
  });
  const std::string title = formatted("{} compared with {}", title_name(a), title_name(b));
  return page_as_html({.kind = Page::Kind::diff,
                       .title = title,
                       .data = json.take(),
                       .plain_text = plain_text_of(difference)});
}

} // namespace flagman
