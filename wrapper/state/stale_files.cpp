#include "state/stale_files.hpp"

#include "planning/cmake/cmake_project.hpp"
#include "state/fortran_modules.hpp"
#include "state/outdating.hpp"
#include "state/stale_search.hpp"
#include "support/console.hpp"
#include "support/debug_log.hpp"
#include "support/file_copy.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

using Kind = StaleFile::Kind;

constexpr size_t k_most_named = 8;

// Whether the build tool has a reason of its own to make it in this run.
bool is_due_anyway(const StaleFile& file) {
  // A module that has come out the same keeps its old date.
  const Words outputs = is_module_file(file.path) ? outputs_of(file.record) : Words{};
  const double made =
      file_status(outputs.empty() ? file.path : outputs.front()).value_or(FileStatus{}).modified;
  const auto date_of = [&](const std::string& path) -> std::optional<double> {
    const auto status = file_status(absolute_path(file.record.directory, path));
    return status ? std::optional(status->modified) : std::nullopt;
  };
  const auto is_edited = [&](const std::string& path) { return date_of(path) > made; };
  const auto is_gone = [&](const std::string& path) { return !date_of(path); };
  const Record& record = file.record;
  Words rule_files = record.freshness.prerequisites;
  // Releases before 1.2 named them all in any dependency file, and did not record that.
  if (record.freshness.plan.empty() && (has(record.asked, "-MD") || has(record.asked, "-MMD"))) {
    std::ranges::transform(record.rule_files, std::back_inserter(rule_files), &LoadedFile::path);
  }
  // Of several sources, a recipe with $? compiles only the edited ones.
  return (!record.sources.empty() && std::ranges::all_of(record.sources, is_edited)) ||
         std::ranges::any_of(rule_files, is_edited) || std::ranges::any_of(rule_files, is_gone);
}

// Libraries outside `root` belong to another build.
void outdate(const StaleFiles& files, const Sweep& sweep, const std::string& root) {
  bool has_changed = false;
  for (const StaleFile& file : files) {
    if (file.kind == Kind::object) {
      has_changed |= remove_object(file.path, file.record);
    } else if (file.kind != Kind::absent) {
      has_changed |= date_back(file.path);
    }
    // `ar r` keeps a member that is no longer made, and `lib.a(x.o)` goes by the member's own date.
    if (lies_in(root, file.library)) {
      has_changed |=
          file.is_library_derived ? remove_output(file.library) : date_back(file.library);
    }
  }
  if (has_changed && !sweep.cmake_root.empty()) {
    const std::string journal = join_path(sweep.cmake_root, k_journal_name);
    llvm::consumeError(touch_file(kept_path(Kept::sub_build_stamp, journal)));
  }
}

Status stop(std::string_view holder, StaleFiles files, const std::string& directory) {
  if (!std::ranges::all_of(files, is_module_file, &StaleFile::path)) {
    std::erase_if(files, [](const StaleFile& file) { return is_module_file(file.path); });
  }
  Words lines = {formatted("{} {}, made under other rules or with another compiler:", holder,
                           counted(files.size(), "stale object"))};
  for (const StaleFile& file : std::span(files).first(std::min(files.size(), k_most_named))) {
    const std::string where =
        file.library.empty() ? "" : " in " + relative_path(directory, file.library);
    lines.push_back(formatted("  {}{}: {}", relative_path(directory, file.path), where, file.why));
  }
  if (files.size() > k_most_named) {
    lines.push_back(formatted("  and {} more", files.size() - k_most_named));
  }
  const auto is_sure_to_be_made = [](const StaleFile& file) {
    return file.kind == Kind::object && file.library.empty();
  };
  if (std::ranges::all_of(files, is_sure_to_be_made)) {
    lines.emplace_back("The objects have been removed. Build again, and they are compiled anew.");
  } else {
    lines.emplace_back("Build again. If that does not make them anew, clean the build that they "
                       "come from, and run it.");
  }
  return fail_with(k_exit_findings, join(lines, "\n"));
}

// A build that runs another, as CMake does an ExternalProject, may link what that one installs.
void tell_outer_build(const Sweep& sweep) {
  const std::string outer = nearest_journal(sweep.run.root);
  if (outer != sweep.journal && lies_in(parent_path(outer), sweep.journal)) {
    link_journal(outer, sweep.journal);
  }
}

// Make takes no notice of a missing object that is .SECONDARY, or that only an archive needs.
void outdate_links(StaleSearch& search, const Sweep& sweep) {
  for (const auto& [program, inputs] : search.links()) {
    StaleFiles linked = search.among(inputs);
    if (!linked.empty()) {
      date_back(program);
    }
    for (StaleFile& file : linked) {
      if (file.kind != Kind::copy || !lies_in(sweep.run.root, file.path)) {
        file.kind = Kind::absent; // only its library is left to see to
      }
    }
    outdate(linked, sweep, sweep.run.root);
  }
}

// A text may have been edited by hand, so it goes only once there is a copy.
StaleFiles with_texts_kept(StaleFiles files, const std::string& journal) {
  const std::string copies = kept_path(Kept::replaced_texts, journal);
  Words kept;
  std::erase_if(files, [&](const StaleFile& file) {
    debug("{} has been made again without flagman", file.path);
    if (file.kind == Kind::absent || !is_text_output(file.path)) {
      return false;
    }
    const std::string copy = formatted("{}/{}-{}", copies, unique_name(), file_name(file.path));
    if (llvm::errorToBool(make_own_directory(copies)) ||
        llvm::errorToBool(copy_file(file.path, copy))) {
      return true;
    }
    kept.push_back(file.path);
    return false;
  });
  if (!kept.empty()) {
    report_note(
        formatted("a build has run without flagman, so {} will be made again; {} has a copy",
                  some_file_names(kept), copies));
  }
  return files;
}

// Whether the build has to stop for it. No link's check will do instead, since a code generator or
// a plugin need not be linked again.
bool may_be_used(const StaleFile& file, CMakeProjects& projects) {
  const auto exists = [&](const std::string& source) {
    return is_regular_file(absolute_path(file.record.directory, source));
  };
  const CMakeProject* project = projects.around(file.record.directory);
  return file.kind != Kind::absent && std::ranges::any_of(file.record.sources, exists) &&
         (project == nullptr || !project->has_dropped(file.path));
}

} // namespace

void link_journal(const std::string& journal, const std::string& other) {
  const std::string links = kept_path(Kept::inner_journals, journal);
  const std::string link = join_path(links, digest(other));
  if (!link_target(link) && !llvm::errorToBool(make_own_directory(links))) {
    llvm::consumeError(replace_link(link, other));
  }
}

void remove_stale_files(const Sweep& sweep) {
  StaleSearch search(sweep);
  const StaleFiles files = search.in_build();
  if (!files.empty() && sweep.cmake_root.empty()) {
    outdate_links(search, sweep);
  }
  outdate(files, sweep, sweep.run.root);
  if (sweep.last_recording) {
    outdate(with_texts_kept(search.replaced(*sweep.last_recording), sweep.journal), sweep,
            sweep.run.root);
  }
  // They are right as they are, so no build stops for them later.
  std::ranges::for_each(search.unstamped_links(), date_back);
}

void remove_unrecorded_objects(const std::string& journal, const std::string& cmake_root) {
  MadeFiles made;
  made.read(journal);
  const CMakeProject project(cmake_root);
  for (const CMakeProject::Product& product : project.products()) {
    if (!product.is_link && looks_like_input(product.input) && is_regular_file(product.output) &&
        made.makers_of(product.output).empty()) {
      debug("{} has no record", product.output);
      remove_output(product.output);
    }
  }
}

Result<bool> check_before_compile(const Record& record, const Sweep& sweep) {
  if (sweep.run.root.empty()) {
    return false;
  }
  std::string run = sweep.run.id;
  for (const LoadedFile& file : record.rule_files) {
    run += file.digest; // they may be edited while the build runs
  }
  const auto swept = [&] {
    return SmallCache(kept_path(Kept::swept_runs, sweep.journal), k_swept_runs_bytes);
  };
  if (swept().find(run)) {
    return false;
  }
  // A stop may leave an empty file where the recipe sends the output, which make takes for made.
  if (record.step == Step::preprocess) {
    swept().store(run + record.key(), ""); // for a compile that sees the new file before its record
    return true;
  }
  tell_outer_build(sweep);
  StaleSearch search(sweep, record);
  const StaleFiles all = search.in_build();
  StaleFiles files = all;
  std::erase_if(files, [&](const StaleFile& file) {
    return is_due_anyway(file) || swept().find(run + file.record.key());
  });
  // Another launch may have passed meanwhile, and be writing one of these.
  if (swept().find(run)) {
    return true;
  }
  const Words own_outputs = outputs_of(record);
  const auto is_own = [&](const StaleFile& file) {
    return has(own_outputs, file.path) ||
           (is_module_file(file.path) && file.record.key() == record.key());
  };
  CMakeProjects projects;
  StaleFiles in_use;
  std::ranges::copy_if(files, std::back_inserter(in_use), [&](const StaleFile& file) {
    return !is_own(file) && may_be_used(file, projects);
  });
  if (in_use.empty()) {
    swept().store(run, "");
    std::erase_if(files, is_own);
    outdate(files, sweep, sweep.run.root);
    return true;
  }
  outdate_links(search, sweep);
  outdate(all, sweep, sweep.run.root); // a stale module that stayed would stop its users again
  return stop("the build has", in_use, record.directory);
}

Status check_before_link(const Record& record, const Words& inputs, const Sweep& sweep) {
  StaleSearch search(sweep, record);
  const StaleFiles files = search.in_link(inputs);
  if (files.empty()) {
    // A program that is compiled and linked in one step may be all that this run makes.
    return record.sources.empty() ? success() : check_before_compile(record, sweep).takeError();
  }
  // The rest go too, or the next link would stop the next build.
  StaleFiles all = search.in_build(/*is_stopping=*/true);
  std::erase_if(all, is_due_anyway);
  append(all, files);
  outdate(all, sweep, sweep.run.root.empty() ? record.directory : sweep.run.root);
  return stop(record.output + " would hold", files, record.directory);
}

} // namespace flagman
