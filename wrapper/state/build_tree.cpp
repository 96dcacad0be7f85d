#include "state/build_tree.hpp"

#include "state/live_facts.hpp"
#include "state/spack_stage.hpp"
#include "support/debug_log.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/process/process_tree.hpp"
#include "support/workplace.hpp"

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
    const std::string left = variables_in(ancestor.environment())["PWD"];
    for (const std::string& word : words) {
      for (const std::string& start : {left, build_root, std::string(parent_path(build_root))}) {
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
             link_target(kept_path(Kept::outer_build, join_path(root, k_journal_name)))) {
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
    const std::string cache = read_file_or_empty(join_path(root, k_cmake_cache));
    add_new(own_candidates(root, cmake_cache_value(cache, "CMAKE_HOME_DIRECTORY")));
    paths.emplace_back();
  }
  add_new(innermost);
  return paths;
}

BuildTree cmake_tree(std::string_view root) {
  const std::optional<MappedFile> file =
      optional_of(MappedFile::open(join_path(root, k_cmake_cache)));
  const std::string_view cache = file ? file->bytes() : "";
  BuildTree tree = {.journal = join_path(root, k_journal_name),
                    .cmake_root = std::string(root),
                    .outermost_root = std::string(root),
                    .project_candidates =
                        own_candidates(root, cmake_cache_value(cache, "CMAKE_HOME_DIRECTORY")),
                    .has_module = !cmake_cache_value(cache, "FLAGMAN_EXECUTABLE").empty()};
  if (!tree.has_module || cmake_cache_value(cache, "FLAGMAN_OUTER_BUILD").empty()) {
    return tree;
  }
  if (const Words outer = outer_builds(tree.cmake_root); !outer.empty()) {
    tree.outermost_root = outer.front();
    tree.journal = join_path(outer.front(), k_journal_name);
    tree.project_candidates = nested_candidates(outer, tree.project_candidates);
  }
  return tree;
}

// A CMakeCache.txt may be a stray, as after a `cmake` in the wrong place. A directory below it that
// CMake did not make has the rule files on the way up. False if it is another build altogether.
bool heed_directories_below(BuildTree& tree, std::string_view directory) {
  if (directory == tree.cmake_root || is_directory(join_path(directory, "CMakeFiles"))) {
    tree.knows_its_sources = true;
    return true;
  }
  Words candidates;
  bool has_makefile = false;
  for (; directory.size() > tree.cmake_root.size(); directory = parent_path(directory)) {
    const auto holds = [&](const char* name) {
      return file_status(join_path(directory, name)).has_value();
    };
    candidates.push_back(join_path(directory, k_project_file));
    has_makefile = has_makefile ||
                   (!holds("CMakeFiles") &&
                    std::ranges::any_of(std::array{"Makefile", "makefile", "GNUmakefile"}, holds));
  }
  // With the module it may be an ExternalProject.
  if (has_makefile && !tree.has_module) {
    return false;
  }
  tree.project_candidates.insert(tree.project_candidates.begin(), candidates.begin(),
                                 candidates.end());
  return true;
}

// Anyone can leave a .flagman in /scratch, so another user's is passed over. Another user's CMake
// build still says where its rules are.
BuildTree tree_around(std::string_view directory) {
  DiskFacts facts;
  for (BuildRoot root = build_around(directory, facts); !root.directory.empty();
       root = build_around(parent_path(root.directory), facts)) {
    if (root.is_cmakes) {
      BuildTree tree = cmake_tree(root.directory);
      if (!heed_directories_below(tree, directory)) {
        debug("{} is a build of make's own, so the CMake build in {} is passed over", directory,
              root.directory);
        continue;
      }
      const std::optional<FileStatus> journal = file_status(tree.journal);
      if (journal ? journal->owner != user_id()
                  : !is_users_own(join_path(root.directory, k_cmake_cache))) {
        tree.journal.clear();
      }
      return tree;
    }
    std::string journal = join_path(root.directory, k_journal_name);
    const FileStatus status = file_status(journal).value_or(FileStatus{});
    if (status.type == FileStatus::Type::directory && status.owner == user_id()) {
      return {.journal = std::move(journal)};
    }
    debug("{} is no directory of this user's, and is passed over", journal);
  }
  return {};
}

void heed_record_directory(BuildTree& tree, std::string_view directory) {
  if (const std::string chosen = variable("FLAGMAN_RECORD_DIR"); !chosen.empty()) {
    tree.journal = absolute_path(directory, chosen);
  }
}

void heed_spack_stage(BuildTree& tree, std::string_view directory) {
  const std::optional<SpackStage> stage = SpackStage::around(directory);
  if (!stage || stage->journal.empty()) {
    return;
  }
  tree.journal = stage->journal;
  for (const std::string& file : stage->rule_files) {
    append(tree.project_candidates, Words{"", file}); // a layer of its own
  }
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

BuildTree find_nearby_build_tree(const std::string& directory) {
  const std::string pinned = variable("FLAGMAN_PROJECT");
  // A check's own scratch project has a cache too, but it is the enclosing project that counts.
  const bool is_check = is_cmake_scratch(directory);
  const std::string start =
      is_check ? directory.substr(0, directory.find("/CMakeFiles/")) : directory;
  BuildTree tree = tree_around(start);
  if (tree.cmake_root.empty()) {
    // `record` pins a directory when it finds no file, so that no subdirectory can bring its own.
    tree.project_candidates =
        is_check ? cmake_project_candidates(start, source_root_of_running_cmake(start))
                 : candidates_from(pinned.empty() ? directory : absolute_path(directory, pinned));
  }
  heed_record_directory(tree, directory);
  tree.knows_its_sources = tree.knows_its_sources || is_check;
  return tree;
}

bool add_rules_elsewhere(BuildTree& tree, BuildCommand command) {
  if (tree.knows_its_sources) {
    return false;
  }
  command.journal = tree.cmake_root.empty() ? tree.journal : "";
  tree.rules_elsewhere = rules_beside_sources(command);
  if (tree.rules_elsewhere.empty() || has(tree.project_candidates, tree.rules_elsewhere)) {
    tree.rules_elsewhere.clear();
    return false;
  }
  tree.project_candidates.push_back(tree.rules_elsewhere);
  return true;
}

BuildTree find_build_tree(const std::string& directory) {
  BuildTree tree = find_nearby_build_tree(directory);
  add_rules_elsewhere(tree, {.root = directory, .directory = directory});
  // Within Spack's build, the variables say all this.
  if (!find_variable("FLAGMAN_RECORD_DIR")) {
    heed_spack_stage(tree, directory);
  }
  return tree;
}

BuildCommand build_command(const CommandSummary& summary, std::string_view directory,
                           std::string root) {
  BuildCommand command = {.root = root.empty() ? std::string(directory) : std::move(root),
                          .directory = std::string(directory)};
  if (!summary.sources.empty()) {
    command.source = absolute_path(directory, summary.sources.front().path);
    command.output = summary.output.empty() ? "" : absolute_path(directory, summary.output);
  }
  return command;
}

BuildTree cmake_build_tree(const std::string& root, const std::string& source_root) {
  if (source_root.empty()) {
    return find_build_tree(root);
  }
  const Words outer = outer_builds(root);
  const std::string& outermost = outer.empty() ? root : outer.front();
  BuildTree tree = {.journal = join_path(outermost, k_journal_name),
                    .cmake_root = root,
                    .outermost_root = outermost,
                    .project_candidates = cmake_project_candidates(root, source_root),
                    .has_module = true};
  heed_record_directory(tree, root);
  return tree;
}

std::string nearest_journal(const std::string& directory) {
  return tree_around(directory).journal;
}

Result<Policy> load_policy(const PolicyRequest& request) {
  LiveFacts facts;
  facts.assumptions = request.assumptions;
  return load_policy(request, facts);
}

Result<Policy> policy_for(const Words& project_candidates, PolicyRequest request) {
  if (variable_is_on("FLAGMAN_DISABLE")) {
    return Policy{.machine = {.reason = "FLAGMAN_DISABLE is set"}};
  }
  request.project_candidates = project_candidates;
  return load_policy(request);
}

} // namespace flagman
