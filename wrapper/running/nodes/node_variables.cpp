#include "running/nodes/node_variables.hpp"

#include "support/paths.hpp"
#include "support/workplace.hpp"

namespace flagman {
namespace {

// A number follows it, since a shell on the way would drop a name such as BASH_FUNC_module%%.
constexpr std::string_view k_copy_prefix = "FLAGMAN_COPY_";
// These tell of the step's cores and memory, and of where it may write.
constexpr std::string_view k_steps_own = "SLURM* FLUX_* TMPDIR";

} // namespace

VariableEdits copies_for_node(const VariableEdits& edits) {
  VariableEdits wanted = edits;
  const Variables own = own_variables();
  wanted.insert(own.begin(), own.end());
  wanted.erase("MAKEFLAGS"); // its jobserver is out of reach, and a step has cores of its own
  VariableEdits copies;
  for (const auto& [name, value] : wanted) {
    if (value && !any_glob_matches(k_steps_own, name)) {
      copies.emplace(formatted("{}{}", k_copy_prefix, copies.size()), name + "=" + *value);
    }
  }
  return copies;
}

Variables variables_on_node(const Variables& arrived) {
  Words settings;
  for (const auto& [name, value] : arrived) {
    if (name.starts_with(k_copy_prefix)) {
      settings.push_back(value);
    } else if (any_glob_matches(k_steps_own, name)) {
      settings.push_back(formatted("{}={}", name, value));
    }
  }
  return variables_in(settings);
}

} // namespace flagman
