#include "inspecting/workbench/build_tool.hpp"

#include "inspecting/ingest/recorded_build.hpp"
#include "planning/cmake/cmake.hpp"
#include "running/chain/linked_cache.hpp"
#include "state/build_tree.hpp"
#include "state/journal.hpp"
#include "state/kept_files.hpp"
#include "support/paths.hpp"
#include "support/secrets.hpp"

#include <algorithm>

namespace flagman {

Status interruption(int signal) {
  return fail_with(k_signal_status + signal, formatted("stopped by signal {}", signal));
}

void mask_log(const std::string& log) {
  const std::string text = read_file_or_empty(log);
  if (const std::string shown = masked(text); shown != text) {
    llvm::consumeError(replace_file(log, shown));
  }
}

Process BuildTool::shell_for(const std::string& line, const std::string& log) const {
  return {.path = "/bin/sh",
          .words = {"sh", "-c", R"(exec /bin/sh -c "$1" </dev/null >>"$2" 2>&1)", "sh", line, log},
          .environment = environment};
}

Process BuildTool::shell_for(const std::string& line, const std::string& log,
                             const Record& step) const {
  Process process = shell_for(line, log);
  for (const auto& [name, value] : step.environment) {
    if (!find_variable(name)) {
      process.environment.emplace(name, value); // the makefile may have set it
    }
  }
  return process;
}

Result<BuildTool> BuildTool::find(const BuildRequest& request) {
  BuildTool tool = {.journal = real_path(TRY(find_journal(request.build))),
                    .command = request.make,
                    .jobs = request.jobs};
  if (!is_directory(tool.journal)) {
    return fail("{} is a file; name the build's directory", request.build);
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
  // Records name their directories as the kernel does, with links resolved.
  const bool is_in_build = file_name(tool.journal) == k_journal_name;
  tool.root = real_path(is_in_build ? std::string(parent_path(tool.journal))
                                    : absolute_path(TRY(working_directory()), request.build));
  tool.policy = TRY(policy_for(find_build_tree(tool.root).project_candidates));
  tool.project_file = join_path(tool.root, k_project_file);
  const auto holds = [&](std::string_view name) {
    return is_regular_file(join_path(tool.root, name));
  };

  Words own_command;
  if (holds("CMakeCache.txt")) {
    const std::string cache = TRY(read_file(join_path(tool.root, "CMakeCache.txt")));
    const std::string cmake = cmake_cache_value(cache, "CMAKE_COMMAND");
    own_command = {is_regular_file(cmake) ? cmake : "cmake", "--build", tool.root};
    tool.project_file = join_path(cmake_cache_value(cache, "CMAKE_HOME_DIRECTORY"), k_project_file);
    tool.environment["CMAKE_BUILD_PARALLEL_LEVEL"] = std::to_string(request.jobs);
    tool.environment["MAKEFLAGS"] = formatted("-j{}", request.jobs);
    tool.is_generated = true;
  } else if (holds("build.ninja")) {
    own_command = {"ninja", "-C", tool.root, formatted("-j{}", request.jobs)};
    tool.is_generated = true;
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
    const bool must_go_there = !tool.is_generated && tool.root != TRY(working_directory());
    const std::string line = shell_line(own_command);
    tool.command = must_go_there ? formatted("cd {} && {}", shell_quote(tool.root), line) : line;
  }

  const std::string& in_force = tool.policy.project_file;
  if (!in_force.empty()) {
    tool.project_file = in_force;
  }
  // A build that `flagman record` ran is run as that would run it.
  const std::string links = kept_path(Kept::compiler_links, join_path(tool.root, k_journal_name));
  if (is_directory(links)) {
    tool.environment["PATH"] =
        formatted("{}:{}{}", links, TRY(link_caches(links)), variable("PATH"));
    tool.environment["FLAGMAN_PROJECT"] = in_force.empty() ? tool.root : in_force;
  }
  return tool;
}

std::string BuildTool::path_with(const std::string& directory) const {
  const auto own = environment.find("PATH");
  return directory + ":" + (own == environment.end() ? variable("PATH") : own->second.value_or(""));
}

Status write_shim(const std::string& directory, std::string_view name, std::string_view lines) {
  TRY_STATUS(create_directories(directory));
  return write_script(join_path(directory, name), formatted(R"(#!/bin/sh
here={}:
case $PATH in *"$here"*) PATH=${{PATH%%"$here"*}}${{PATH#*"$here"}} ;; esac
{})",
                                                            shell_quote(directory), lines));
}

} // namespace flagman
