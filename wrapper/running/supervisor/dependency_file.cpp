#include "running/supervisor/dependency_file.hpp"

#include "planning/command/quoting.hpp"
#include "state/fortran_modules.hpp"
#include "support/files.hpp"

#include <llvm/ADT/StringSet.h>

#include <algorithm>

namespace flagman {
namespace {

// CMake 3.20 throws away the whole of a dependency file whose last line is an empty rule.
constexpr char k_after_empty_rules = '\n';

// The first rule is the object's, except that ifx writes one for its modules before it.
size_t end_of_objects_rule(std::string_view text) {
  for (size_t start = 0;;) {
    const size_t colon = text.find(':', start);
    size_t end = text.find('\n', colon);
    while (end != std::string_view::npos && text[end - 1] == '\\') {
      end = text.find('\n', end + 1);
    }
    const Words targets = split(text.substr(start, colon - start), " \n\\");
    const bool is_for_modules = std::ranges::all_of(targets, is_module_file);
    if (!is_for_modules || text.find(':', end) == std::string_view::npos) {
      return std::min(end, text.size());
    }
    start = end;
  }
}

// The words of one line. A backslash keeps a space within a word.
Words names_in(std::string_view line) {
  Words names(1);
  for (const char c : line) {
    if ((c != ' ' && c != '\t' && c != '\r') || names.back().ends_with('\\')) {
      names.back() += c;
    } else if (!names.back().empty()) {
      names.emplace_back();
    }
  }
  std::erase(names, "");
  return names;
}

void remove_repeats(Words& names) {
  llvm::StringSet<> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
}

} // namespace

void DependencyFile::read(std::string_view text) {
  const std::string unbroken = replace_all(text, "\\\n", " ");
  for (const std::string& line : split(unbroken, "\n")) {
    // A colon within a name has no space after it.
    const size_t colon = (line + " ").find(": ");
    if (colon == std::string::npos) {
      continue;
    }
    const std::string_view left = trim(std::string_view(line).substr(0, colon));
    const Words right = names_in(std::string_view(line).substr(colon + 1));
    if (targets.empty()) {
      targets = left;
    } else if (right.empty()) {
      empty_rules.emplace_back(left);
    }
    append(prerequisites, right);
  }
  remove_repeats(prerequisites);
  remove_repeats(empty_rules);
}

void DependencyFile::remove(std::string_view path) {
  const std::string name = quote_for_make(path);
  std::erase(prerequisites, name);
  std::erase(empty_rules, name);
}

Words DependencyFile::paths() const {
  Words paths = prerequisites;
  for (std::string& path : paths) {
    for (const std::string_view quoted : {"\\ ", "\\\t", "\\#", "$$"}) {
      path = replace_all(path, quoted, quoted.substr(1));
    }
  }
  return paths;
}

std::string DependencyFile::text() const {
  std::string text = formatted("{}: {}\n", targets, join(prerequisites, " \\\n "));
  for (const std::string& name : empty_rules) {
    text += name + ":\n";
  }
  return text + k_after_empty_rules;
}

bool fits_dependency_file(std::string_view path) {
  return !contains_any(path, "\n\t:;=|*?\\'\"`&<>^%");
}

std::string with_dependencies(std::string text, std::span<const std::string> files) {
  std::string names;
  std::string empty_rules = text.ends_with('\n') ? "" : "\n";
  for (const std::string& file : files) {
    const std::string name = quote_for_make(file);
    if (fits_dependency_file(file) && !contains(text, "\n" + name + ":")) {
      names += " \\\n " + name;
      empty_rules += name + ":\n";
    }
  }
  if (names.empty() || !contains(text, ":")) {
    return text;
  }
  return text.insert(end_of_objects_rule(text), names) + empty_rules + k_after_empty_rules;
}

Result<std::string> edit_dependency_file(const std::string& path,
                                         llvm::function_ref<std::string(std::string)> edit) {
  const std::optional<File> file = optional_of(File::open(path, File::Mode::update));
  if (!file || TRY(file->status()).type != FileStatus::Type::regular) {
    return "";
  }
  std::string before = TRY(file->read());
  if (const std::string after = edit(before); after != before) {
    // Writing in place saves the metadata calls of a new file.
    TRY_STATUS(after.size() >= before.size() ? file->write_at(0, after) : write_file(path, after));
  }
  return before;
}

} // namespace flagman
