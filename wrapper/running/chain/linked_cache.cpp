#include "running/chain/linked_cache.hpp"

#include "planning/command/drivers.hpp"
#include "state/kept_files.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/process/process.hpp"

namespace flagman {
namespace {

constexpr std::string_view k_linked_caches = "ccache sccache";

// ccache has options of its own, which flagman would hand to the compiler.
bool is_plain_call(const Words& words) {
  return words.size() >= 2 && !contains(words[1], "=") && find_driver(words[1]) != nullptr &&
         !has(words, "--ccache-skip");
}

} // namespace

bool is_linked_cache(std::string_view name) {
  return listed(k_linked_caches, name);
}

// Each has a directory to itself, so that the link is off PATH whenever its cache is.
Result<std::string> link_caches(const std::string& links) {
  std::string directories;
  for (const std::string& name : split(k_linked_caches, " ")) {
    if (find_program(name, variable("PATH"), true)) {
      const std::string directory = join_path(links, digest(name));
      TRY_STATUS(make_own_directory(directory));
      TRY_STATUS(replace_link(join_path(directory, name), own_executable()));
      directories += directory + ":";
    }
  }
  return directories;
}

Status leave_other_calls_to_cache(const Words& words) {
  const std::optional<std::string> path = find_program(words.front(), variable("PATH"), true);
  if (!path) {
    return fail_with(k_exit_not_found, formatted("cannot find {} on PATH", words.front()));
  }
  return is_plain_call(words) ? success() : become({.path = *path, .words = words});
}

} // namespace flagman
