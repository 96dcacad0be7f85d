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
  const std::string relative = relative_path(directory, path);
  return fits_dependency_file(relative) ? std::optional(relative) : std::nullopt;
}

// A link has the time of its target, and is missing when its target is.
std::optional<std::string> name_through_link(const std::string& path, const std::string& journal,
                                             const std::string& directory) {
  const std::string links = kept_path(Kept::rule_links, journal);
  const std::string link = join_path(links, digest(path));
  const auto make_link = [&]() -> Status {
    TRY_STATUS(make_own_directory(links));
    return replace_link(link, path);
  };
  if (links.empty() || (link_target(link) != path && llvm::errorToBool(make_link()))) {
    return std::nullopt;
  }
  return readable_name(link, directory);
}

} // namespace

Words rule_dependencies(const Policy& policy, const BuildTree& tree, const std::string& journal,
                        const std::string& directory) {
  Words files = unwatched_rule_files(policy, tree);
  for (std::string& name : files) {
    const std::optional<std::string> readable = readable_name(name, directory);
    name = readable ? *readable : name_through_link(name, journal, directory).value_or(name);
  }
  return files;
}

} // namespace flagman
