#include "state/build_tree.hpp"

#include "planning/cmake/cmake.hpp"
#include "state/live_facts.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/process/process_tree.hpp"

#include <cstring>

namespace flagman {
namespace {

// CMake writes its cache when a configure ends. The first one's checks have to ask CMake's own
// command line, whose paths are relative to a directory that it has since left.
std::string source_root_of_running_cmake(const std::string& build_root) {
  for (const Ancestor& ancestor : ancestors(12)) {
    Words words = ancestor.name == "cmake" ? ancestor.command() : Words{};
    if (words.empty() || has(words, "--build") || has(words, "-E")) {
      continue;
    }
    words.erase(words.begin());
    words.emplace_back("."); // the default
    for (const std::string& word : words) {
      for (const std::string& start :
           {ancestor.variable("PWD"), build_root, std::string(parent_path(build_root))}) {
        std::string path = absolute_path(start, word.starts_with("-S") ? word.substr(2) : word);
        if (word != "-S" && is_regular_file(join_path(path, "CMakeLists.txt"))) {
          return path;
        }
      }
    }
  }
  return "";
}

Words own_candidates(std::string_view build_root, std::string_view source_root) {
  Words paths = {join_path(build_root, k_project_file)};
  append(paths, candidates_from(source_root.empty() ? parent_path(build_root) : source_root));
  return paths;
}

// The roots of the builds around a sub-build, the outermost first.
Words outer_builds(std::string root) {
  Words roots;
  while (std::optional<std::string> outer =
             link_target(formatted("{}/{}/outer", root, k_journal_name))) {
    if (has(roots, *outer) || !is_directory(*outer)) {
      break;
    }
    root = std::move(*outer);
    roots.insert(roots.begin(), root);
  }
  return roots;
}

Words nested_candidates(const Words& outer_roots, const Words& innermost) {
  Words paths;
  // A sub-project within the sources of another must not load that one's file a second time.
  const auto add_new = [&](const Words& candidates) {
    for (const std::string& candidate : candidates) {
      if (!has(paths, candidate)) {
        paths.push_back(candidate);
      }
    }
  };
  for (const std::string& root : outer_roots) {
    const std::string cache = read_file_or_empty(root + "/CMakeCache.txt");
    add_new(own_candidates(root, cmake_cache_value(cache, "CMAKE_HOME_DIRECTORY")));
    paths.emplace_back();
  }
  add_new(innermost);
  return paths;
}

BuildTree cmake_tree(std::string_view root, std::string_view cache) {
  BuildTree tree = {.journal = join_path(root, k_journal_name),
                    .cmake_root = std::string(root),
                    .project_candidates =
                        own_candidates(root, cmake_cache_value(cache, "CMAKE_HOME_DIRECTORY")),
                    .has_module = !cmake_cache_value(cache, "FLAGMAN_EXECUTABLE").empty()};
  if (!tree.has_module || cmake_cache_value(cache, "FLAGMAN_OUTER_BUILD").empty()) {
    return tree;
  }
  if (const Words outer = outer_builds(tree.cmake_root); !outer.empty()) {
    tree.journal = join_path(outer.front(), k_journal_name);
    tree.project_candidates = nested_candidates(outer, tree.project_candidates);
  }
  return tree;
}

} // namespace

Words candidates_from(std::string_view directory) {
  Words paths;
  for (; !directory.empty(); directory = parent_path(directory)) {
    paths.push_back(join_path(directory, k_project_file));
  }
  return paths;
}

Words cmake_project_candidates(std::string_view build_root, std::string_view source_root) {
  return nested_candidates(outer_builds(std::string(build_root)),
                           own_candidates(build_root, source_root));
}

BuildTree find_build_tree(const std::string& directory) {
  BuildTree tree;
  const std::string record_directory = variable("FLAGMAN_RECORD_DIR");
  const std::string pinned = variable("FLAGMAN_PROJECT");
  // A check's own scratch project has a cache too, but it is the enclosing project that counts.
  const bool is_check = is_cmake_scratch(directory);
  const std::string start =
      is_check ? directory.substr(0, directory.find("/CMakeFiles/")) : directory;
  for (std::string_view level = start; !level.empty() && tree.journal.empty();
       level = parent_path(level)) {
    if (const std::optional<MappedFile> cache =
            optional_of(MappedFile::open(join_path(level, "CMakeCache.txt")))) {
      tree = cmake_tree(level, cache->bytes());
    } else if (std::string journal = join_path(level, k_journal_name); is_directory(journal)) {
      tree.journal = std::move(journal);
    }
  }
  if (tree.cmake_root.empty()) {
    // `record` pins a directory when it finds no file, so that no subdirectory can bring its own.
    tree.project_candidates =
        is_check ? cmake_project_candidates(start, source_root_of_running_cmake(start))
                 : candidates_from(pinned.empty() ? directory : absolute_path(directory, pinned));
  }
  if (!record_directory.empty()) {
    tree.journal = absolute_path(directory, record_directory);
  }
  return tree;
}

Result<Policy> load_policy(const PolicyRequest& request) {
  LiveFacts facts;
  return load_policy(request, facts);
}

Result<Policy> policy_for(const Words& project_candidates) {
  if (variable_is_on("FLAGMAN_DISABLE")) {
    return Policy{.machine = {.reason = "FLAGMAN_DISABLE is set"}};
  }
  return load_policy({.project_candidates = project_candidates});
}

} // namespace flagman
