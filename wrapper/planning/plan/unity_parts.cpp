#include "planning/plan/unity_parts.hpp"

#include "planning/cmake/cmake.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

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

Result<std::string> make_unity_part(EditedCommand& part, size_t number, const UnitySource& unity,
                                    std::span<const size_t> members) {
  const Source whole = part.summary.sources.front();
  Words names;
  for (const size_t member : members) {
    names.emplace_back(file_name(unity.members[member].path));
    part.unity_text += unity.members[member].text;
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
