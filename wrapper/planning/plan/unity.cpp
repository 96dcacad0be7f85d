#include "planning/plan/unity.hpp"

#include "planning/cmake/cmake.hpp"
#include "planning/command/includes.hpp"
#include "support/paths.hpp"

#include <algorithm>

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

// With these, device code waits for the link in a form that `ld -r` would spoil.
bool bundles_device_code(const Argument& argument) {
  return any_glob_matches("-fgpu-rdc -fsycl -dlto --dlink-time-opt -fopenmp-targets*",
                          argument.word);
}

// Such an object holds no machine code yet, and only the compiler's own link can read it.
bool asks_for_link_time_optimisation(const Argument& argument) {
  return any_glob_matches("-flto* -ipo* -ffat-lto-objects", argument.word);
}

void replace_file_names(Command& command, const Source& whole, const std::string& source) {
  const auto argument_of = [&](const Words& words) {
    return command.read(words, Dialect::gcc).front();
  };
  command.arguments[whole.index] = argument_of({source});
  std::erase_if(command.arguments,
                [](const Argument& argument) { return argument.meaning() == Meaning::output; });
  command.arguments.push_back(argument_of({"-o", source + ".o"}));
  for (Argument& argument : command.arguments) {
    if (argument.meaning() == Meaning::dependency_file) {
      argument = argument_of({"-MF", source + ".o.d"});
    }
  }
}

// The compiler's own driver will not do, since an MPI or Cray wrapper would add its libraries.
// CMake has found the linker that goes with the compiler, also with a cross compiler.
std::string linker_for(std::string_view directory, Facts& facts) {
  const std::string root = build_around(directory, facts).cmake_directory();
  const std::string linker = cmake_cache_value(cmake_cache_in(root, facts), "CMAKE_LINKER");
  return is_true_to_cmake(linker) ? linker : "ld";
}

} // namespace

bool is_unity_source(std::string_view path) {
  const std::string_view name = file_name(path);
  const std::string_view folder = parent_path(path);
  const bool is_cmakes = name.starts_with("unity_") && folder.ends_with("/Unity") &&
                         (contains(folder, ".dir/") || is_in_short_cmake_directory(folder));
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
      UnityMember member = {locate_member(name, path, command, directory, facts)};
      for (size_t line = start; line < end; ++line) {
        // The text may be compiled from another directory.
        if (line == includes[i] && !name.starts_with('/')) {
          member.text += replace_all(lines[line], name, member.path);
        } else {
          member.text += lines[line];
        }
        member.text += '\n';
      }
      unity.push_back(std::move(member));
    }
    start = end;
  }
  return unity;
}

Words unity_members(const std::string& path, const Command& command, std::string_view directory,
                    Facts& facts) {
  Words paths;
  for (UnityMember& member : read_unity_source(path, command, directory, facts)) {
    paths.push_back(std::move(member.path));
  }
  return paths;
}

Result<std::string> make_unity_part(EditedCommand& part, size_t number,
                                    const UnitySource& members) {
  const Source whole = part.summary.sources.front();
  Words names;
  for (const UnityMember& member : members) {
    names.emplace_back(file_name(member.path));
    part.unity_text += member.text;
  }
  const auto bundler = std::ranges::find_if(part.command.arguments, bundles_device_code);
  if (bundler != part.command.arguments.end()) {
    return fail("the rules differ between the members of {}, but objects made with {} cannot be "
                "joined; set SKIP_UNITY_BUILD_INCLUSION on the sources that a rule singles out",
                whole.path, bundler->word);
  }
  const std::string name =
      with_extension(file_name(whole.path), formatted(".part{}{}", number, extension(whole.path)));
  replace_file_names(part.command, whole, join_path(parent_path(part.summary.output), name));
  const bool loses_optimisation =
      std::erase_if(part.command.arguments, asks_for_link_time_optimisation) > 0;
  part.summary = summarize(part.command);
  return formatted("the members' rules differ, so {} is compiled apart{}, with {}", name,
                   loses_optimisation ? " and without link-time optimisation" : "",
                   join(names, ", "));
}

Job join_job(const Decision& decision, std::string_view directory, Facts& facts) {
  Job job = {.words = {linker_for(directory, facts), "-r", "-o", decision.summary.output},
             .output = decision.summary.output};
  // GNU ld goes by its own default, not by its inputs.
  if (has(decision.asked.words(), "-m32")) {
    append(job.words, Words{"-m", "elf_i386"});
  }
  for (const EditedCommand& part : decision.parts) {
    job.words.push_back(part.summary.output);
  }
  return job;
}

} // namespace flagman
