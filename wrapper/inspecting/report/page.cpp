#include "inspecting/report/page.hpp"

#include "support/console.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/secrets.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <map>

namespace flagman {
namespace {

// The build makes this table of inspecting/report/page/.
std::string_view page_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files = {
#include "page_files.inc"
  };
  return files.at(name);
}

// The files are modules, so that they can be linted one by one. Joined, they need no imports.
std::string script_of(std::string_view names) {
  std::string modules;
  for (const std::string& name : split(names, " ")) {
    modules += page_file(name + ".js");
  }
  std::string script;
  bool is_in_import = false;
  for (std::string_view rest = modules; !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (is_in_import || line.starts_with("import ")) {
      is_in_import = !line.ends_with(';');
    } else {
      script.append(line).append("\n");
    }
  }
  return script;
}

std::string html_escaped(std::string_view text) {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printHTMLEscaped(masked(shown_on_page(text)), stream);
  return stream.str();
}

} // namespace

std::string page_as_html(const Page& page) {
  const std::map<std::string_view, std::string> parts = {
      {"title", html_escaped(page.title)},
      {"version", FLAGMAN_VERSION},
      {"styles", std::string(page_file("page.css"))},
      {"plain_text", html_escaped(page.plain_text)},
      // With no "<" in it, the data cannot end its script element.
      {"data", replace_all(page.data, "<", "\\u003c")},
      {"script", script_of(page.modules)},
  };
  // In one pass, since a part may itself hold something like {{data}}.
  std::string html;
  for (llvm::StringRef rest = page_file("page.html"); !rest.empty();) {
    const auto [markup, after] = rest.split("{{");
    const auto [name, following] = after.split("}}");
    html += markup;
    if (!name.empty()) {
      html += parts.at(name);
    }
    rest = following;
  }
  return html;
}

std::string title_name(const std::string& input) {
  if (!file_status(input)) {
    return input;
  }
  const std::string path = real_path(input);
  return formatted("{}/{}", file_name(parent_path(path)), file_name(path));
}

std::string shown_on_page(std::string_view text) {
  return visible(replace_all(without_colours(text), "\r\n", "\n"));
}

} // namespace flagman
