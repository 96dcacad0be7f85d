#include "inspecting/bisect/backup.hpp"

#include "support/file_copy.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace flagman {

std::string Backup::copy_of(const std::string& path) const {
  return join_path(m_directory, digest(path));
}

Status Backup::keep_or_note_absence(const std::string& path) const {
  if (file_status(path) || file_status(copy_of(path))) {
    return keep({path});
  }
  TRY_STATUS(create_directories(m_directory));
  return replace_file(copy_of(path) + ".absent", path);
}

Status Backup::keep(const Words& paths, const Backup* other) const {
  for (const std::string& path : paths) {
    const std::string content = other != nullptr ? other->copy_of(path) : path;
    const std::string copy = copy_of(path);
    if (!file_status(copy) && !file_status(copy + ".absent") && is_regular_file(content)) {
      TRY_STATUS(create_directories(m_directory));
      TRY_STATUS(write_file(copy + ".path", path));
      TRY_STATUS(copy_file(content, copy));
    }
  }
  return success();
}

bool Backup::has_changed(const std::string& path) const {
  const std::optional<FileStatus> copy = file_status(copy_of(path));
  return copy && copy->stamp() != file_status(path).value_or(FileStatus{}).stamp();
}

Status Backup::put_back(const Words& paths, std::optional<int> modified) const {
  for (const std::string& path : paths) {
    // A directory that is gone was cleaned away on purpose.
    if ((modified || has_changed(path)) && is_directory(std::string(parent_path(path)))) {
      TRY_STATUS(copy_file(copy_of(path), real_path(path), modified));
    }
  }
  return success();
}

bool Backup::holds_program(const std::string& path) const {
  return file_status(copy_of(path)).value_or(FileStatus{}).executable;
}

Words Backup::paths() const {
  Words found;
  for (const std::string& name : list_directory(m_directory)) {
    if (!name.ends_with(".path")) {
      continue;
    }
    const std::string path = read_file_or_empty(join_path(m_directory, name));
    if (file_status(copy_of(path))) {
      found.push_back(path);
    }
  }
  return found;
}

void Backup::remove_new_files() const {
  for (const std::string& name : list_directory(m_directory)) {
    if (name.ends_with(".absent")) {
      remove_file(read_file_or_empty(join_path(m_directory, name)));
    }
  }
}

} // namespace flagman
