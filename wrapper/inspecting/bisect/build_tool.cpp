#include "inspecting/bisect/build_tool.hpp"

#include "inspecting/ingest/recorded_build.hpp"
#include "planning/cmake/cmake.hpp"
#include "state/kept_files.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Records name their directories as the kernel does, with links resolved.
std::string root_of(const std::string& named, const std::string& journal) {
  if (file_name(journal) == k_journal_name) {
    return real_path(std::string(parent_path(journal)));
  }
  return real_path(named);
}

} // namespace

Result<BuildTool> BuildTool::find(const std::string& build, const std::string& make, size_t jobs) {
  BuildTool tool = {.journal = real_path(TRY(find_journal(build))), .command = make};
  if (!is_directory(tool.journal)) {
    return fail("{} is a file; name the build's directory", build);
  }
  const auto is_own = [&](const std::string& name) {
    return is_users_own(join_path(tool.journal, name));
  };
  if (!is_users_own(tool.journal) || !std::ranges::all_of(journal_files(tool.journal), is_own)) {
    return fail("{} holds records of another user's, and flagman runs nothing from those",
                tool.journal);
  }
  if (variable_is_on("FLAGMAN_DISABLE")) {
    return fail("FLAGMAN_DISABLE is set, so no rule could take effect");
  }
  tool.root = root_of(absolute_path(TRY(working_directory()), build), tool.journal);
  tool.policy = TRY(policy_for(find_build_tree(tool.root).project_candidates));
  tool.new_project_file = join_path(tool.root, k_project_file);
  const auto holds = [&](std::string_view name) {
    return is_regular_file(join_path(tool.root, name));
  };

  Words own_command;
  if (holds("CMakeCache.txt")) {
    const std::string cache = TRY(read_file(join_path(tool.root, "CMakeCache.txt")));
    const std::string cmake = cmake_cache_value(cache, "CMAKE_COMMAND");
    own_command = {is_regular_file(cmake) ? cmake : "cmake", "--build", tool.root};
    tool.new_project_file =
        join_path(cmake_cache_value(cache, "CMAKE_HOME_DIRECTORY"), k_project_file);
    tool.environment["CMAKE_BUILD_PARALLEL_LEVEL"] = std::to_string(jobs);
    tool.environment["MAKEFLAGS"] = formatted("-j{}", jobs);
    tool.is_parallel = true;
  } else if (holds("build.ninja")) {
    own_command = {"ninja", "-C", tool.root, formatted("-j{}", jobs)};
    tool.is_parallel = true;
  } else if (std::ranges::any_of(Words{"GNUmakefile", "makefile", "Makefile"}, holds)) {
    own_command = {"make"};
  }
  if (tool.command.empty() && own_command.empty()) {
    return fail("{} holds no CMakeCache.txt, build.ninja or makefile; say with --make how it is "
                "built",
                tool.root);
  }
  if (tool.command.empty()) {
    // A makefile may use $(PWD), which `make -C` does not set.
    const bool must_go_there = !tool.is_parallel && tool.root != TRY(working_directory());
    const std::string line = shell_line(own_command);
    tool.command = must_go_there ? formatted("cd {} && {}", shell_quote(tool.root), line) : line;
  }

  // A build that `flagman record` ran is run as that would run it.
  const std::string links = formatted("{}/{}/bin", tool.root, k_journal_name);
  if (is_directory(links)) {
    const std::string& project_file = tool.policy.project_file;
    tool.environment["PATH"] = formatted("{}:{}", links, variable("PATH"));
    tool.environment["FLAGMAN_PROJECT"] = project_file.empty() ? tool.root : project_file;
  }
  return tool;
}

} // namespace flagman
