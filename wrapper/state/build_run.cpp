#include "state/build_run.hpp"

#include "support/paths.hpp"
#include "support/process/process_tree.hpp"
#include "support/workplace.hpp"

namespace flagman {
namespace {

// Shells, libtool, an MPI wrapper and `cmake --build` stand between a launch and make, or between
// two makes. One that is further up than this only runs something that runs builds, such as tests.
constexpr size_t k_widest_gap = 5;
constexpr size_t k_most_ancestors = 40;

std::optional<Ancestor> outermost_build_tool() {
  std::optional<Ancestor> found;
  size_t gap = 0;
  for (Ancestor& ancestor : ancestors(k_most_ancestors)) {
    if (is_make_or_ninja(ancestor.name)) {
      found = std::move(ancestor);
      gap = 0;
    } else if (++gap > k_widest_gap) {
      break;
    }
  }
  return found;
}

} // namespace

bool is_make_or_ninja(std::string_view program) {
  return listed("make gmake bmake ninja ninja-build samu", file_name(program));
}

Variables with_assignments(Variables variables, std::span<const std::string> words) {
  for (auto& [name, value] : variables_in(words)) {
    variables[name] = std::move(value);
  }
  return variables;
}

BuildRun BuildRun::current() {
  const std::optional<Ancestor> tool = outermost_build_tool();
  const Words settings = tool ? tool->environment() : Words{};
  if (!tool || settings.empty()) {
    return {.id = variable(k_swept_variable), .shell = own_variables()};
  }
  return {.id = digest(formatted("{} {} {}", host_name(), tool->id, tool->started)),
          .root = tool->directory(),
          .shell = with_assignments(variables_in(settings), tool->command())};
}

} // namespace flagman
