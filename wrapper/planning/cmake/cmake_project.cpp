#include "planning/cmake/cmake_project.hpp"

#include "planning/cmake/cmake.hpp"
#include "planning/command/quoting.hpp"
#include "planning/toolchain/disk_facts.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Generators name a file from the root, from its target's directory or in full, and perhaps through
// a symbolic link. The part that is always the same is enough, since targets have unique names.
uint64_t key_of(std::string_view output) {
  if (cmake_target_in(output).empty()) {
    return hash_of(file_name(output));
  }
  return hash_of(output.substr(output.rfind("CMakeFiles/")));
}

// Removes the first word from the text of a Ninja file, and returns it. A colon is a word of its
// own, and "$" makes the next character an ordinary one.
std::string take_ninja_word(llvm::StringRef& text) {
  while (text.consume_front(" ") || text.consume_front("| ")) {
    // these only separate
  }
  if (text.consume_front(":")) {
    return ":";
  }
  std::string word;
  for (; !text.empty() && text.front() != ' ' && text.front() != ':'; text = text.drop_front()) {
    if (text.front() == '$' && text.size() > 1) {
      text = text.drop_front();
    }
    word += text.front();
  }
  return word;
}

// The words of each line of a file that CMake wrote, whose quoting is near enough to a shell's.
std::vector<Words> lines_of(const std::string& path) {
  std::vector<Words> lines;
  for (const std::string& line : split(read_file_or_empty(path), "\n")) {
    lines.push_back(split_shell_words(line));
  }
  return lines;
}

} // namespace

CMakeProject::CMakeProject(std::string root) : m_root(std::move(root)) {
  const std::string files = join_path(m_root, "CMakeFiles");
  if (!is_regular_file(join_path(m_root, "build.ninja"))) {
    const std::string list = join_path(files, "TargetDirectories.txt");
    for (const std::string& directory : split(read_file_or_empty(list), "\r\n")) {
      read_make_target(real_path(directory));
    }
  } else {
    read_ninja_file(join_path(m_root, "build.ninja"));
  }
  // Ninja Multi-Config has a file for each configuration, and one for what they share.
  for (const std::string& name : list_directory(files)) {
    if (name.ends_with(".ninja") && (name.starts_with("impl-") || name == "common.ninja")) {
      read_ninja_file(join_path(files, name));
    }
  }
}

bool CMakeProject::has_dropped(std::string_view output) const {
  return !m_outputs.empty() && !m_outputs.contains(key_of(output));
}

void CMakeProject::add_output(std::string_view output) {
  m_outputs.insert(key_of(output));
}

// A statement is "build OUTPUT... | OUTPUT...: RULE INPUT...".
void CMakeProject::read_ninja_file(const std::string& path) {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
  for (std::string_view rest = file ? file->bytes() : ""; !rest.empty();) {
    llvm::StringRef line = take_line(rest);
    if (!line.consume_front("build ")) {
      continue;
    }
    Words outputs;
    for (std::string word = take_ninja_word(line); !word.empty() && word != ":";
         word = take_ninja_word(line)) {
      outputs.push_back(word);
    }
    const std::string rule = take_ninja_word(line);
    if (outputs.empty() || rule == "phony") {
      continue;
    }
    for (const std::string& output : outputs) {
      add_output(output);
    }
    // A rule is named LANGUAGE_KIND__TARGET_CONFIGURATION.
    const std::string kind = rule.substr(0, rule.find("__"));
    const bool compiles = contains(kind, "_COMPILER") || contains(kind, "_PREPROCESS");
    const bool links = contains(kind, "_LINKER") && !contains(kind, "STATIC_LIBRARY_LINKER");
    if (compiles || links) {
      m_products.push_back({absolute_path(m_root, outputs.front()),
                            absolute_path(m_root, take_ninja_word(line)), links});
    }
  }
}

void CMakeProject::read_make_target(const std::string& directory) {
  for (const Words& line : lines_of(join_path(directory, "cmake_clean.cmake"))) {
    if (line.size() == 1) {
      add_output(line.front());
    }
  }
  for (const Words& line : lines_of(join_path(directory, "DependInfo.cmake"))) {
    if (line.size() >= 2 && line[0].starts_with('/') &&
        listed(".o .obj .gch .pch", extension(line[1]))) {
      add_output(line[1]);
      m_products.push_back({absolute_path(m_root, line[1]), line[0]});
    }
  }
  // The target's commands run two levels up from CMakeFiles/NAME.dir.
  const std::string_view work_directory = parent_path(parent_path(directory));
  for (const Words& line : lines_of(join_path(directory, "link.txt"))) {
    const auto option = std::ranges::find(line, "-o");
    if (line.end() - option > 1) {
      add_output(option[1]);
      m_products.push_back(
          {absolute_path(work_directory, option[1]), join_path(directory, "objects.o"), true});
    }
  }
}

const CMakeProject* CMakeProjects::around(const std::string& directory) {
  const auto [entry, is_new] = m_by_directory.try_emplace(directory);
  if (is_new) {
    DiskFacts facts;
    const std::string root = build_around(directory, facts).cmake_directory();
    entry->second = root.empty() ? nullptr : &m_projects.try_emplace(root, root).first->second;
  }
  return entry->second;
}

} // namespace flagman
