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

// "build OUTPUT... | OUTPUT...: RULE INPUT..."
struct NinjaStatement {
  Words outputs;
  std::string rule;
  std::string first_input;
};

// `text` follows the word "build". In it "$" makes the next character an ordinary one.
NinjaStatement read_statement(std::string_view text) {
  NinjaStatement statement;
  bool after_colon = false;
  std::string word;
  for (size_t i = 0; i <= text.size() && statement.first_input.empty(); ++i) {
    const char next = i < text.size() ? text[i] : ' ';
    if (next == '$' && i + 1 < text.size()) {
      word += text[++i];
      continue;
    }
    if (next != ' ' && next != ':') {
      word += next;
      continue;
    }
    if (word.empty() || word == "|") {
      // only a separator
    } else if (!after_colon) {
      statement.outputs.push_back(word);
    } else if (statement.rule.empty()) {
      statement.rule = word;
    } else {
      statement.first_input = word;
    }
    word.clear();
    after_colon = after_colon || next == ':';
  }
  return statement;
}

// The words of each line of a file that CMake wrote, whose quoting is near enough to a shell's.
std::vector<Words> lines_of(const std::string& path) {
  std::vector<Words> lines;
  for (const std::string& line : split(read_file_or_empty(path), "\n")) {
    lines.push_back(split_shell_words(line));
  }
  return lines;
}

bool is_object(std::string_view path) {
  return listed(".o .obj .gch .pch", extension(path));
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

void CMakeProject::read_ninja_file(const std::string& path) {
  constexpr std::string_view keyword = "build ";
  const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
  if (!file) {
    return;
  }
  for (std::string_view rest = file->bytes(); !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (!line.starts_with(keyword)) {
      continue;
    }
    const NinjaStatement statement = read_statement(line.substr(keyword.size()));
    if (statement.outputs.empty() || statement.rule == "phony") {
      continue;
    }
    for (const std::string& output : statement.outputs) {
      add_output(output);
    }
    // A rule is named LANGUAGE_KIND__TARGET_CONFIGURATION.
    const std::string kind = statement.rule.substr(0, statement.rule.find("__"));
    const bool compiles = contains(kind, "_COMPILER") || contains(kind, "_PREPROCESS");
    const bool links = contains(kind, "_LINKER") && !contains(kind, "STATIC_LIBRARY_LINKER");
    if (compiles || links) {
      m_products.push_back({absolute_path(m_root, statement.outputs.front()),
                            absolute_path(m_root, statement.first_input), links});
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
    if (line.size() >= 2 && line[0].starts_with('/') && is_object(line[1])) {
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
  if (const auto known = m_by_directory.find(directory); known != m_by_directory.end()) {
    return known->second;
  }
  DiskFacts facts;
  const std::string root = build_around(directory, facts).cmake_directory();
  const CMakeProject* project =
      root.empty() ? nullptr : &m_projects.try_emplace(root, root).first->second;
  m_by_directory.emplace(directory, project);
  return project;
}

} // namespace flagman
