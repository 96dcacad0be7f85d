#include "launch/rule_dependencies.hpp"

#include "running/supervisor/dependency_file.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

std::optional<std::string> readable_name(const std::string& path, const std::string& directory) {
  if (fits_dependency_file(path)) {
    return path;
  }
  std::string relative = relative_path(directory, path);
  if (fits_dependency_file(relative)) {
    return relative;
  }
  return std::nullopt;
}

// A link has the time of its target, and is missing when its target is.
std::optional<std::string> name_through_link(const std::string& path, const BuildTree& tree,
                                             const std::string& directory) {
  const std::string home = state_directory(tree);
  const std::string link = formatted("{}/links/{}", home, digest(path));
  const auto make_link = [&]() -> Status {
    TRY_STATUS(create_directories(home + "/links"));
    return replace_link(link, path);
  };
  if (home.empty() || (link_target(link) != path && llvm::errorToBool(make_link()))) {
    return std::nullopt;
  }
  return readable_name(link, directory);
}

} // namespace

RuleDependencies rule_dependencies(const Policy& policy, const BuildTree& tree,
                                   const std::string& directory) {
  RuleDependencies dependencies = files_that_hold_rules(policy, tree);
  for (std::string& name : dependencies.files) {
    // Ninja runs in the build's root, and knows the stamp as an output by its relative path.
    if (directory == tree.cmake_root && name == rules_stamp_of(directory)) {
      name = relative_path(directory, name);
    } else if (const std::optional<std::string> readable = readable_name(name, directory)) {
      name = *readable;
    } else {
      name = name_through_link(name, tree, directory).value_or(name);
    }
  }
  return dependencies;
}

std::string state_directory(const BuildTree& tree) {
  return tree.journal.empty() ? user_directory("XDG_CACHE_HOME", ".cache") : tree.journal;
}

} // namespace flagman
