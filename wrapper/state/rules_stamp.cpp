#include "state/rules_stamp.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace flagman {
namespace {

constexpr std::string_view k_nothing = "-";

struct WatchedFile {
  std::string state;
  std::string digest;
  std::string path;
};

std::string watch_directory(std::string_view cmake_root) {
  return formatted("{}/{}/watch", cmake_root, k_journal_name);
}

// An unchanged build writes nothing, since whoever installs it may not have the right to.
Status update_file(const std::string& path, std::string_view text) {
  return optional_of(read_file(path)) == text ? success() : replace_file(path, text);
}

Status update_link(const std::string& path, const std::string& target) {
  return link_target(path) == target ? success() : replace_link(path, target);
}

Status update_dated_file(const std::string& path, int seconds) {
  TRY_STATUS(update_file(path, ""));
  const bool has_date = file_status(path).value_or(FileStatus{}).modified == seconds;
  return has_date ? success() : touch_file(path, seconds);
}

std::string state_of(const std::string& path) {
  const std::optional<FileStatus> status = file_status(path);
  return status ? status->stamp() : std::string(k_nothing);
}

// Ninja stops at a path that it may not look up, as under a HOME that is another user's.
bool can_be_looked_up(std::string_view path) {
  std::string directory(parent_path(path));
  while (!directory.empty() && !file_status(directory)) {
    directory = std::string(parent_path(directory));
  }
  return file_status(directory + "/.").has_value();
}

std::vector<WatchedFile> read_watched_files(std::string_view cmake_root) {
  std::vector<WatchedFile> files;
  for (const std::string& line :
       split(read_file_or_empty(watch_directory(cmake_root) + "/files"), "\n")) {
    const auto [state, rest] = llvm::StringRef(line).split(' ');
    const auto [digest, path] = rest.split(' ');
    files.push_back({state.str(), digest.str(), path.str()});
  }
  return files;
}

// The places that need a link keep their order from one call to the next, and come first.
std::vector<WatchedFile> files_to_watch(const Words& candidates, const Policy& policy) {
  Words paths;
  for (const std::string& directory : configuration_directories()) {
    append(paths, Words{directory, join_path(directory, "packs")});
  }
  append(paths, candidates);
  for (const LoadedFile& file : policy.files) {
    if (!has(paths, file.path)) {
      paths.push_back(file.path);
    }
  }
  std::erase(paths, "");

  std::vector<WatchedFile> files;
  for (const std::string& path : paths) {
    const auto loaded = std::ranges::find(policy.files, path, &LoadedFile::path);
    const std::string_view digest = loaded != policy.files.end() ? loaded->digest : k_nothing;
    files.push_back({state_of(path), std::string(digest), path});
  }
  return files;
}

// All in the rule files that can change a command, and the configuration, which a condition reads.
std::string stamp_text(const Policy& policy, std::string_view cmake_root) {
  const Profile& profile = policy.machine.profile;
  std::string text = formatted(
      "{} {} {} {} {}", policy.digest(), policy.speed.host_only, profile.mpi, name_of(profile.gpu),
      read_file_or_empty(formatted("{}/{}/config", cmake_root, k_journal_name)));
  for (const Sign& sign : profile.gpu_from) {
    text += formatted(" {} {}", sign.host, name_of(sign.gpu));
    for (const auto& [name, value] : sign.variables) {
      text += formatted(" {}={}", name, value);
    }
  }
  return digest(text) + "\n";
}

Status write_watch(std::string_view cmake_root, const std::vector<WatchedFile>& files) {
  const std::string directory = watch_directory(cmake_root);
  std::string list;
  // To Ninja, a dependency file that names nothing is missing.
  std::string dependencies = formatted("{0}/rules.stamp: {0}/watch/oldest", k_journal_name);
  for (size_t i = 0; i < files.size(); ++i) {
    const WatchedFile& file = files[i];
    const bool exists = file.state != k_nothing;
    list += formatted("{} {} {}\n", file.state, file.digest, file.path);
    const bool is_awaited = !exists && can_be_looked_up(file.path);
    TRY_STATUS(
        update_link(formatted("{}/absent-{}", directory, i), is_awaited ? file.path : "nowhere"));
    if (exists) {
      TRY_STATUS(update_link(formatted("{}/present-{}", directory, i), file.path));
      dependencies += formatted(" {}/watch/present-{}", k_journal_name, i);
    }
  }
  TRY_STATUS(update_dated_file(directory + "/oldest", 1));
  TRY_STATUS(update_dated_file(directory + "/none-new", 2));
  TRY_STATUS(update_file(directory + "/files.d", dependencies + "\n"));
  return update_file(directory + "/files", list);
}

} // namespace

std::string rules_stamp_of(std::string_view cmake_root) {
  return formatted("{}/{}/rules.stamp", cmake_root, k_journal_name);
}

Status refresh_rules_stamp(const std::string& cmake_root, const std::string& source_root) {
  const std::string stamp = rules_stamp_of(cmake_root);
  std::vector<WatchedFile> files = read_watched_files(cmake_root);
  const auto has_changed = [](const WatchedFile& file) {
    return state_of(file.path) != file.state;
  };
  if (!source_root.empty() || files.empty() || !file_status(stamp) ||
      std::ranges::any_of(files, has_changed)) {
    const Words candidates = source_root.empty()
                                 ? find_build_tree(cmake_root).project_candidates
                                 : cmake_project_candidates(cmake_root, source_root);
    const Policy policy = TRY(policy_for(candidates));
    files = files_to_watch(candidates, policy);
    TRY_STATUS(create_directories(watch_directory(cmake_root)));
    TRY_STATUS(update_file(stamp, stamp_text(policy, cmake_root)));
  }
  return write_watch(cmake_root, files);
}

bool RuleDependencies::changed_after(double time) const {
  return modified > time ||
         (has_stamp && file_status(files.front()).value_or(FileStatus{}).modified > time);
}

RuleDependencies files_that_hold_rules(const Policy& policy, const BuildTree& tree) {
  const std::string watched =
      tree.has_module ? read_file_or_empty(watch_directory(tree.cmake_root) + "/files") : "";
  RuleDependencies dependencies = {.has_stamp = !watched.empty()};
  if (dependencies.has_stamp) {
    dependencies.files.push_back(rules_stamp_of(tree.cmake_root));
  }
  for (const LoadedFile& file : policy.files) {
    if (!contains(watched, formatted(" {} {}\n", file.digest, file.path))) {
      dependencies.files.push_back(file.path);
      dependencies.modified = std::max(dependencies.modified, file.modified);
    }
  }
  return dependencies;
}

} // namespace flagman
