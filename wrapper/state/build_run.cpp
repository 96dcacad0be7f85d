#include "state/build_run.hpp"

#include "planning/command/drivers.hpp"
#include "support/paths.hpp"
#include "support/process/process_tree.hpp"
#include "support/workplace.hpp"

namespace flagman {
namespace {

// Shells, libtool, an MPI wrapper and `cmake --build` stand between a launch and make, or between
// two makes. One that is further up than this only runs something that runs builds, such as tests.
constexpr size_t k_widest_gap = 5;
constexpr size_t k_most_ancestors = 40;

const Ancestor* outermost_build_tool(const std::vector<Ancestor>& above) {
  const Ancestor* found = nullptr;
  size_t gap = 0;
  for (const Ancestor& ancestor : above) {
    if (is_make_or_ninja(ancestor.name)) {
      found = &ancestor;
      gap = 0;
    } else if (++gap > k_widest_gap) {
      break;
    }
  }
  return found;
}

// A script's command has the path that the shell found, so one on PATH is taken to have been named.
Words as_mpi_wrapper(const Ancestor& parent) {
  const Driver* driver = find_driver(parent.name);
  Words words = driver != nullptr && driver->is_mpi_wrapper() ? parent.command() : Words{};
  words.erase(words.begin(), std::ranges::find_if(words, [&](const std::string& word) {
                return file_name(word).starts_with(parent.name);
              }));
  if (!words.empty() && find_program(file_name(words[0]), variable("PATH"), true) == words[0]) {
    words[0] = std::string(file_name(words[0]));
  }
  return words;
}

} // namespace

bool is_make_or_ninja(std::string_view program) {
  return listed("make gmake bmake ninja ninja-build samu", file_name(program));
}

void BuildRun::start_with(std::span<const std::string> words) {
  for (const auto& [name, value] : variables_in(words)) {
    if (!name.starts_with('-')) {
      variant = digest(formatted("{} {}={}", variant, name, value));
      shell[name] = value;
    }
  }
}

BuildRun BuildRun::current() {
  const std::vector<Ancestor> above = ancestors(k_most_ancestors);
  const Ancestor* tool = outermost_build_tool(above);
  const Words settings = tool != nullptr ? tool->environment() : Words{};
  BuildRun run = {.mpi_wrapper = above.empty() ? Words{} : as_mpi_wrapper(above.front())};
  if (tool == nullptr || settings.empty()) {
    run.id = variable(k_swept_variable);
    run.shell = own_variables();
    return run;
  }
  run.id = digest(formatted("{} {} {}", host_name(), tool->id, tool->started));
  run.root = tool->directory();
  run.shell = variables_in(settings);
  run.start_with(tool->command());
  return run;
}

} // namespace flagman
