#include "state/stale_files.hpp"

#include "planning/cmake/cmake.hpp"
#include "planning/cmake/cmake_project.hpp"
#include "state/outdating.hpp"
#include "state/stale_search.hpp"
#include "support/debug_log.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_most_named = 8;
constexpr size_t k_swept_runs_bytes = 4096;

// Whether the build tool has a reason of its own to make it in this run.
bool is_due_anyway(const StaleFile& file) {
  const double made = file_status(file.path).value_or(FileStatus{}).modified;
  const auto is_newer = [&](const std::string& path, bool if_missing) {
    const std::optional<FileStatus> status =
        file_status(absolute_path(file.record.directory, path));
    return status ? status->modified > made : if_missing;
  };
  // One that is dated back has been marked, and a make that came to it earlier has not seen that.
  return !is_dated_back(file.path) &&
         (std::ranges::any_of(file.record.sources,
                              [&](const std::string& path) { return is_newer(path, false); }) ||
          std::ranges::any_of(file.record.freshness.prerequisites,
                              [&](const std::string& path) { return is_newer(path, true); }));
}

void outdate(const std::vector<StaleFile>& files, const Sweep& sweep) {
  bool has_changed = false;
  for (const StaleFile& file : files) {
    if (file.is_in_place) {
      has_changed |= file.is_object ? remove_object(file.path, file.record) : date_back(file.path);
    }
  }
  if (has_changed && !sweep.cmake_root.empty()) {
    const std::string journal = join_path(sweep.cmake_root, k_journal_name);
    llvm::consumeError(touch_file(kept_path(Kept::sub_build_stamp, journal)));
  }
}

Status stop(std::string_view headline, const std::vector<StaleFile>& files,
            const std::string& directory) {
  Words lines = {std::string(headline)};
  for (const StaleFile& file : std::span(files).first(std::min(files.size(), k_most_named))) {
    const std::string where =
        file.library.empty() ? "" : " in " + relative_path(directory, file.library);
    lines.push_back(formatted("  {}{}: {}", relative_path(directory, file.path), where, file.why));
  }
  if (files.size() > k_most_named) {
    lines.push_back(formatted("  and {} more", files.size() - k_most_named));
  }
  lines.emplace_back("Build again, and they are compiled anew.");
  if (std::ranges::any_of(files, [](const StaleFile& file) { return !file.library.empty(); })) {
    lines.emplace_back(
        "A library that keeps them has to be made anew, by the build that it comes from.");
  }
  return fail_with(k_exit_findings, join(lines, "\n"));
}

// The libraries in the build's own directory. One elsewhere has been installed.
void date_libraries(const std::vector<StaleFile>& files, const std::string& root) {
  for (const StaleFile& file : files) {
    if (!file.library.empty() && lies_in(root, file.library)) {
      date_back(file.library);
    }
  }
}

} // namespace

void remove_stale_files(const Sweep& sweep) {
  StaleSearch search(sweep);
  const std::vector<StaleFile> files = search.in_build();
  // Make takes no notice of a missing object that is .SECONDARY, so its program is dated as well.
  if (!files.empty() && sweep.cmake_root.empty()) {
    for (const auto& [program, inputs] : search.links()) {
      const std::vector<StaleFile> linked = search.among(inputs);
      date_libraries(linked, sweep.directory.empty() ? sweep.run.root : sweep.directory);
      if (!linked.empty()) {
        date_back(program);
      }
    }
  }
  outdate(files, sweep);
}

void remove_unrecorded_objects(const std::string& journal, const std::string& cmake_root) {
  MadeFiles made;
  made.read(journal);
  const CMakeProject project(cmake_root);
  for (const CMakeProject::Product& product : project.products()) {
    if (!product.is_link && looks_like_input(product.input) && is_regular_file(product.output) &&
        made.makers_of(product.output).empty()) {
      debug("removing {}, which has no record", product.output);
      remove_file(product.output);
    }
  }
}

Status check_before_compile(const Record& record, const Sweep& sweep) {
  if (sweep.run.root.empty()) {
    return success();
  }
  SmallCache swept(kept_path(Kept::swept_runs, sweep.journal), k_swept_runs_bytes);
  std::string run = sweep.run.id;
  for (const LoadedFile& file : record.rule_files) {
    run += file.digest; // they may be edited while the build runs
  }
  if (swept.find(run)) {
    return success();
  }
  StaleSearch search(sweep, record);
  std::vector<StaleFile> files = search.in_build();
  std::erase_if(files, is_due_anyway);
  std::vector<StaleFile> unchecked;
  const std::set<std::string> checked = files.empty() ? std::set<std::string>() : search.checked();
  CMakeProjects projects;
  for (const StaleFile& file : files) {
    const CMakeProject* project = projects.around(file.record.directory);
    const bool is_dropped = project != nullptr && project->has_dropped(file.path);
    if (file.is_object && !checked.contains(file.path) && !is_dropped) {
      unchecked.push_back(file);
    }
  }
  if (!unchecked.empty()) {
    outdate(files, sweep);
    return stop(formatted("the build has {}, made under other rules or with another compiler:",
                          counted(unchecked.size(), "stale object")),
                unchecked, record.directory);
  }
  for (const StaleFile& file : files) {
    if (!writes_modules(file.record)) {
      date_back(file.path);
    }
  }
  swept.store(run, "");
  return success();
}

Status check_before_link(const Record& record, const Words& inputs, const Sweep& sweep) {
  StaleSearch search(sweep, record);
  const std::vector<StaleFile> files = search.among(inputs);
  if (files.empty()) {
    return success();
  }
  const std::string root = sweep.run.root.empty() ? record.directory : sweep.run.root;
  date_libraries(files, root);
  // The rest go too, or the next link would stop the next build.
  std::vector<StaleFile> others = search.in_build();
  std::erase_if(others, is_due_anyway);
  outdate(others, sweep);
  outdate(files, sweep);
  return stop(formatted("{} would hold {}, made under other rules or with another compiler:",
                        record.output, counted(files.size(), "stale object")),
              files, record.directory);
}

} // namespace flagman
