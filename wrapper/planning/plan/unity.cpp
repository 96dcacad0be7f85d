#include "planning/plan/unity.hpp"

#include "planning/command/includes.hpp"
#include "planning/command/summary.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <span>

namespace flagman {
namespace {

using Lines = std::span<const std::string_view>;

// The source that the line includes; empty for any other line. The project's code around a member
// may include headers.
std::string_view included_source(std::string_view line) {
  const std::string_view name = read_include(line).name;
  const std::string suffix = lower(extension(name));
  const bool is_header = suffix.empty() || listed(".h .hh .hpp .hxx .h++ .cuh .inc .inl", suffix);
  return is_header ? "" : name;
}

bool is_blank(std::string_view line) {
  return trim(line).empty();
}

// How many of the lines between one member's #include and the next belong to the first. An empty
// line ends each member, but the project's code after it may hold `blank_lines` - 1 more.
size_t length_of_ending(Lines between, size_t blank_lines) {
  size_t length = 0;
  for (size_t i = 0; i < between.size() && blank_lines > 0; ++i) {
    if (is_blank(between[i])) {
      length = i + 1;
      --blank_lines;
    }
  }
  return length;
}

// "#if defined(CMAKE_UNITY_CONFIG_DEBUG) || defined(CMAKE_UNITY_CONFIG_RELEASE)"
bool is_for_other_configurations(Lines lines, const Command& command) {
  const auto guard = std::ranges::find_if(lines, [](std::string_view line) {
    return line.starts_with("#if defined(CMAKE_UNITY_CONFIG_");
  });
  return guard != lines.end() &&
         std::ranges::none_of(split(*guard, "()"), [&](const std::string& name) {
           return find_macro(command, name) != nullptr;
         });
}

// Under UNITY_BUILD_RELOCATABLE the name is relative, and is found as the compiler would find it.
std::string locate_member(std::string_view name, const std::string& unity_source,
                          const Command& command, std::string_view directory, Facts& facts) {
  std::string found;
  if (!name.starts_with('/')) {
    found = find_included({name, true}, unity_source, include_directories(command, directory),
                          [&](const std::string& path) { return facts.exists(path); });
  }
  return found.empty() ? absolute_path(parent_path(unity_source), name) : found;
}

} // namespace

bool is_unity_source(std::string_view path) {
  const std::string_view name = file_name(path);
  const std::string_view folder = parent_path(path);
  const bool is_cmakes =
      name.starts_with("unity_") && folder.ends_with("/Unity") && contains(folder, ".dir/");
  const bool is_mesons = folder.ends_with(".p") && contains(name, "-unity");
  return is_cmakes || is_mesons;
}

UnitySource read_unity_source(const std::string& path, const Command& command,
                              std::string_view directory, Facts& facts) {
  const std::string text = facts.read_text(path).value_or("");
  std::vector<std::string_view> all_lines;
  std::vector<size_t> includes;
  for (std::string_view rest = text; !rest.empty();) {
    all_lines.push_back(take_line(rest));
    if (!included_source(all_lines.back()).empty()) {
      includes.push_back(all_lines.size() - 1);
    }
  }
  if (includes.empty()) {
    return {};
  }
  const Lines lines = all_lines;
  // Every member ends as the last one does.
  const auto blank_lines =
      static_cast<size_t>(std::ranges::count_if(lines.subspan(includes.back()), is_blank));

  UnitySource unity;
  size_t start = 0;
  for (size_t i = 0; i < includes.size(); ++i) {
    const size_t after = includes[i] + 1;
    size_t end = lines.size();
    if (i + 1 < includes.size()) {
      end = after + length_of_ending(lines.subspan(after, includes[i + 1] - after), blank_lines);
    }
    if (!is_for_other_configurations(lines.subspan(start, after - start), command)) {
      const std::string_view name = included_source(lines[includes[i]]);
      UnitySource::Member member = {locate_member(name, path, command, directory, facts)};
      for (size_t line = start; line < end; ++line) {
        // The text may be compiled from another directory.
        if (line == includes[i] && !name.starts_with('/')) {
          member.text += replace_all(lines[line], name, member.path);
        } else {
          member.text += lines[line];
        }
        member.text += '\n';
      }
      unity.members.push_back(std::move(member));
    }
    start = end;
  }
  return unity;
}

Words unity_members(const std::string& path, const Command& command, std::string_view directory,
                    Facts& facts) {
  Words paths;
  for (UnitySource::Member& member : read_unity_source(path, command, directory, facts).members) {
    paths.push_back(std::move(member.path));
  }
  return paths;
}

} // namespace flagman
