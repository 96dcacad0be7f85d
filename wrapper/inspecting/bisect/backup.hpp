// Copies of a build's files, from which they can be put back with their modification times.
//
// A backup is a directory. For each file it holds NAME, the copy, and NAME.path, which says where
// the copy belongs; NAME is a digest of that path. The copy comes last and in one step, so after a
// kill each copy that exists is whole. Several processes may add to one backup. For a file that
// did not exist there is only NAME.absent, which likewise holds the path.
#pragma once

#include "support/error.hpp"

namespace flagman {

class Backup {
public:
  explicit Backup(std::string directory) : m_directory(std::move(directory)) {}

  const std::string& directory() const { return m_directory; }

  // Only the first copy of a path counts. A path that is not a regular file is passed over.
  // With `other`, its copy is taken in place of the file as it now is.
  Status keep(const Words& paths, const Backup* other = nullptr) const;
  // The same, but a path that does not exist is noted too, for remove_new_files().
  Status keep_or_note_absence(const std::string& path) const;
  // Whether there is a copy, and the file at `path` has since been changed or removed.
  bool has_changed(const std::string& path) const;
  // With their own modification times, unless `modified` gives another.
  Status put_back(const Words& paths, std::optional<int> modified = std::nullopt) const;

  bool holds_program(const std::string& path) const;
  Words paths() const;
  void remove_new_files() const;

private:
  std::string copy_of(const std::string& path) const;

  std::string m_directory;
};

} // namespace flagman
