#include "inspecting/workbench/backup.hpp"

#include "state/outdating.hpp"
#include "support/file_copy.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/STLExtras.h>

namespace flagman {
namespace {

// With the time of the inode's last change, which `cp -p` cannot set back.
std::string strict_stamp(const FileStatus& status) {
  return formatted("{}:{}", status.stamp(), status.changed);
}

} // namespace

std::string Backup::copy_of(const std::string& path, Version version) const {
  std::string copy = join_path(m_directory, digest(path));
  if (version == Version::base && file_status(copy + ".base")) {
    copy += ".base";
  }
  return copy;
}

Status Backup::hold(const Words& paths) const {
  for (const std::string& path : paths) {
    const std::string copy = copy_of(path);
    if (!file_status(copy) && !file_status(copy + ".absent") && is_regular_file(path)) {
      TRY_STATUS(create_directories(m_directory));
      TRY_STATUS(copy_file(path, copy));
    }
  }
  return success();
}

Status Backup::keep(const Words& paths) const {
  TRY_STATUS(hold(paths));
  for (const std::string& path : paths) {
    const std::string copy = copy_of(path);
    if (file_status(copy) && !file_status(copy + ".path")) {
      TRY_STATUS(replace_file(copy + ".path", path));
    }
  }
  return success();
}

Status Backup::keep_or_note_absence(const std::string& path) const {
  if (has(path)) {
    return success();
  }
  if (file_status(path) || file_status(copy_of(path))) {
    return keep({path});
  }
  TRY_STATUS(create_directories(m_directory));
  return replace_file(copy_of(path) + ".absent", path);
}

void Backup::release_held() const {
  for (const std::string& name : list_directory(m_directory)) {
    const std::string copy = join_path(m_directory, name);
    if (name != "left" && extension(name).empty() && !file_status(copy + ".path")) {
      remove_file(copy);
    }
  }
}

Status Backup::keep_as_base() {
  for (const std::string& path : paths()) {
    if (is_regular_file(path) && !is_as_kept(path)) {
      TRY_STATUS(copy_file(path, copy_of(path) + ".base"));
    }
  }
  return success();
}

void Backup::drop_base() {
  for (const std::string& path : paths()) {
    remove_file(copy_of(path) + ".base");
  }
}

void Backup::drop() {
  remove_tree(m_directory);
  m_paths.clear();
  m_left.clear();
}

// Takes in what launches, or a search that was interrupted, have added.
void Backup::read_directory() {
  if (m_paths.empty()) {
    for (const std::string& line : split(read_file_or_empty(m_directory + "/left"), "\n")) {
      if (const Words words = split(line, " "); words.size() == 4) {
        m_left[words[0]] = {words[1], words[2], words[3] == "true"};
      }
    }
  }
  for (const std::string& file : list_directory(m_directory)) {
    const std::string name = with_extension(file, "");
    if (listed(".path .absent", extension(file)) && !m_paths.contains(name)) {
      m_paths[name] = read_file_or_empty(join_path(m_directory, file));
    }
  }
}

Words Backup::paths() {
  read_directory();
  const auto all = llvm::make_second_range(m_paths);
  return {all.begin(), all.end()};
}

bool Backup::has(const std::string& path) const {
  return file_status(copy_of(path) + ".path") || file_status(copy_of(path) + ".absent");
}

bool Backup::differs(const std::string& path, Version version) const {
  const std::optional<FileStatus> copy = file_status(copy_of(path, version));
  return copy && copy->stamp() != file_status(path).value_or(FileStatus{}).stamp();
}

bool Backup::is_as_kept(const std::string& path) const {
  const std::string stamp = file_status(path).value_or(FileStatus{}).stamp();
  const auto matches = [&](Version version) {
    return file_status(copy_of(path, version)).value_or(FileStatus{}).stamp() == stamp;
  };
  return matches(Version::as_found) || matches(Version::base);
}

Status Backup::note_changes(double until) {
  read_directory();
  std::string text;
  for (const auto& [name, path] : m_paths) {
    const FileStatus status = file_status(path).value_or(FileStatus{});
    const bool is_dated_back = status.modified <= k_outdated_time;
    const auto known = m_left.find(name);
    const bool is_known = known != m_left.end() && known->second.stamp == strict_stamp(status);
    if (!is_known && !is_as_kept(path) && (status.changed <= until || is_dated_back)) {
      Left& left = m_left[name];
      left = {strict_stamp(status), "=" + digest_of_file(path), left.was_rewritten};
      left.was_rewritten = left.was_rewritten || !is_dated_back;
    }
    if (const auto left = m_left.find(name); left != m_left.end()) {
      const auto& [stamp, content, was_rewritten] = left->second;
      text += formatted("{} {} {} {}\n", name, stamp, content, was_rewritten);
    }
  }
  TRY_STATUS(create_directories(m_directory));
  return replace_file(m_directory + "/left", text);
}

Status Backup::heed_users_changes() {
  for (const std::string& path : paths()) {
    const std::string name = digest(path);
    const auto left = m_left.find(name);
    const auto holds_what_was_left = [&] {
      return left->second.stamp == strict_stamp(file_status(path).value_or(FileStatus{})) ||
             left->second.content == "=" + digest_of_file(path);
    };
    if (is_as_kept(path) || (left != m_left.end() && holds_what_was_left())) {
      continue;
    }
    for (const std::string_view ending : {".path", ".absent", ".base", ""}) {
      remove_file(formatted("{}{}", copy_of(path), ending));
    }
    m_paths.erase(name);
    m_left.erase(name);
    TRY_STATUS(keep({path}));
  }
  return success();
}

bool Backup::was_rewritten(const std::string& path) const {
  const auto left = m_left.find(digest(path));
  return left != m_left.end() && left->second.was_rewritten;
}

Status Backup::put_back(const Words& paths, Version version, std::optional<int> modified) const {
  for (const std::string& path : paths) {
    const std::string copy = copy_of(path, version);
    const bool is_due = modified ? is_regular_file(copy) : differs(path, version);
    // A directory that is gone was cleaned away on purpose.
    if (is_due && has(path) && is_directory(std::string(parent_path(path)))) {
      TRY_STATUS(copy_file(copy, real_path(path), modified));
    }
  }
  return success();
}

void Backup::remove_new_files() {
  for (const std::string& path : paths()) {
    if (file_status(copy_of(path) + ".absent")) {
      remove_file(path);
    }
  }
}

} // namespace flagman
