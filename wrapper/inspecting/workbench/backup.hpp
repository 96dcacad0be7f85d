// Copies of a build's files, and what a search has since left in their places.
//
// A backup is a directory. NAME is a digest of a file's path:
//
//   NAME         the file as it was found. It is written in one step, so it is whole after a kill
//   NAME.base    the file once the build was up to date, if that changed it
//   NAME.path    where they belong. A copy without it is only held, in case the build writes there
//   NAME.absent  likewise, for a file that did not exist
//   left         for each file that the search has changed: NAME, its stamp, a digest of its bytes,
//                and whether the build has written it
//
// Launches add copies side by side. All else is done by the search's own process.
#pragma once

#include "support/error.hpp"

#include <map>

namespace flagman {

class Backup {
public:
  enum class Version : uint8_t { as_found, base };

  explicit Backup(std::string directory) : m_directory(std::move(directory)) {}

  // Only the first copy of a path counts. A path that is not a regular file is passed over.
  Status keep(const Words& paths) const;
  // The same, but a path that does not exist is noted too, for remove_new_files().
  Status keep_or_note_absence(const std::string& path) const;
  // Copies files that may be the user's. Nothing is ever put back over them, until keep() is told.
  Status hold(const Words& paths) const;
  void release_held() const;
  Status keep_as_base();
  void drop_base();
  void drop();

  // Takes each change up to that time for the search's own.
  Status note_changes(double until);
  // Takes each change since then for the user's, whose file is from now on the one to put back.
  Status heed_users_changes();

  // Of the files that are kept, and not merely held.
  Words paths();
  bool has(const std::string& path) const;
  // Whether there is a copy, and the file at `path` has since been changed or removed.
  bool differs(const std::string& path, Version version) const;
  bool was_rewritten(const std::string& path) const;
  // The path of a copy, which need not exist.
  std::string copy_of(const std::string& path, Version version = Version::as_found) const;

  // With their own modification times, unless `modified` gives another.
  Status put_back(const Words& paths, Version version,
                  std::optional<int> modified = std::nullopt) const;
  void remove_new_files();

private:
  // What the search has left at a path.
  struct Left {
    std::string stamp;
    std::string content;
    bool was_rewritten = false;
  };

  void read_directory();
  bool is_as_kept(const std::string& path) const;

  std::string m_directory;
  std::map<std::string, std::string> m_paths; // by NAME
  std::map<std::string, Left> m_left;         // likewise
};

} // namespace flagman
