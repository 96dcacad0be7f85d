// Which recorded command made a file, or a member of an archive.
//
// A record counts only for the very bytes that its command wrote. So an object is known after it
// has been moved or archived, and one that something else has written over is not. Only a step
// of the build right after the command, such as `objcopy`, leaves the file that command's.
#pragma once

#include "state/journal_index.hpp"

#include <deque>
#include <set>

namespace flagman {

struct MadeFile {
  RecordedOutput output; // records before release 1.2 give only the path
  JournalIndex::Entry entry;
  std::string_view journal;
  std::string directory; // of its command
  // For a build that has been moved or copied. The paths above are the new ones.
  std::string moved_from;
  std::string moved_to;

  // Nothing if its line is damaged, or if the command failed.
  std::optional<Record> record() const;
  // Whether the file at its path is still the one that the command wrote.
  bool is_in_place() const;
  // Whether the file there was last written around the time of the command.
  bool has_its_date() const;
};

class MadeFiles {
public:
  // `root` is where the build tool works, if there is one.
  explicit MadeFiles(std::string root = "") : m_root(std::move(root)) {}

  // Takes in a journal, unless it is another user's or has been read already.
  void read(const std::string& journal);
  // The same for a build's journal, and for those of the builds that it runs.
  void read_build(const std::string& journal, bool is_cmakes);
  // A library or a module may come from another build, which has records of its own.
  void read_for(const std::string& path);

  // For each path that has a record, the newest.
  const std::map<std::string, const MadeFile*>& newest() const { return m_newest; }

  // The commands that wrote the content of this file to one path, the newest first.
  std::vector<const MadeFile*> makers_of(const std::string& path);
  std::vector<const MadeFile*> makers_of_member(const std::string& archive, std::string_view name,
                                                std::string_view content);
  // The same for a digest, and for the path that is nearest to `place`.
  std::vector<const MadeFile*> nearest_with(const std::string& content, const std::string& place);
  // The files of its name and content that commands in its directory have last written.
  std::vector<const MadeFile*> twins_of(const MadeFile& file) const;
  // All that have ever written a file of this name, in no order.
  std::vector<const MadeFile*> named(std::string_view name) const;
  // All that have ever written to `path`, in no order.
  std::vector<const MadeFile*> writers_of(const std::string& path) const;
  // The one that had last written to `path` at that time; null if none had.
  const MadeFile* last_before(const std::string& path, double time) const;

private:
  using Passes = std::map<std::string, std::vector<MadeFile>>; // of the preprocessor, by stem

  void add(MadeFile added);
  void add_copy_in_root(const MadeFile& file);
  void add_preprocessed(const Record& compile, Passes& passes, std::set<std::string>& judged);

  std::string m_root;
  std::map<std::string, JournalIndex> m_journals;
  std::set<std::string> m_searched_directories;
  std::deque<MadeFile> m_files;
  std::map<std::string, const MadeFile*> m_newest;
  std::unordered_multimap<std::string_view, const MadeFile*> m_by_content;
  std::unordered_multimap<std::string_view, const MadeFile*> m_by_name;
};

} // namespace flagman
