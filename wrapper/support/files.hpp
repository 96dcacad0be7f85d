// The file system.
#pragma once

#include "support/error.hpp"

#include <cstdint>
#include <utility>

namespace flagman {

constexpr size_t k_mebibyte = size_t{1} << 20;

struct FileStatus {
  enum class Type : uint8_t { regular, directory, other };

  Type type = Type::other;
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t links = 0; // how many names it has
  uint64_t size = 0;
  double modified = 0; // seconds since the epoch
  double changed = 0;  // the same for its inode, which `mv` and `cp -p` cannot set back
  unsigned owner = 0;
  bool executable = false;
  bool world_writable = false;
  bool sticky = false;

  bool same_file(const FileStatus& other) const {
    return device == other.device && inode == other.inode;
  }
  // The latest time that `modified` may stand for, to compare with the clock.
  double written_by() const;
  // Changes whenever the file is edited or replaced.
  std::string stamp() const;
};

// An open descriptor, which no child process inherits.
class File {
public:
  enum class Mode : uint8_t { read, update, append, replace };
  enum class Lock : uint8_t { taken, anothers, unsupported };

  File() = default;
  explicit File(int descriptor, std::string path = {})
      : m_descriptor(descriptor), m_path(std::move(path)) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  static Result<File> open(const std::string& path, Mode mode);
  // A closed File when nothing is at `path`; a failure for any other reason.
  static Result<File> open_if_present(const std::string& path);
  // A file that lives in memory. Other processes reach it by `path()` while it is open.
  static Result<File> in_memory();

  explicit operator bool() const { return m_descriptor >= 0; }
  int descriptor() const { return m_descriptor; }
  const std::string& path() const { return m_path; }

  Result<FileStatus> status() const;
  // False on a file system that other hosts may share, and on one that flagman does not know.
  bool is_on_local_disk() const;
  // Reads to the end, or until there are more than `limit` bytes.
  Result<std::string> read(size_t limit = SIZE_MAX - 1) const;
  Status write(std::string_view bytes) const;
  Status write_at(size_t offset, std::string_view bytes) const;
  // Returns once what was written is on disk.
  Status sync() const;
  // The lock is this process's alone, and lasts until it closes the file or ends.
  Lock try_lock() const;

private:
  int m_descriptor = -1;
  std::string m_path;
};

// A whole regular file, mapped rather than copied.
class MappedFile {
public:
  static Result<MappedFile> open(const std::string& path);
  MappedFile(MappedFile&& other) noexcept : m_bytes(std::exchange(other.m_bytes, {})) {}
  MappedFile& operator=(MappedFile&& other) noexcept {
    std::swap(m_bytes, other.m_bytes);
    return *this;
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return m_bytes; }

private:
  explicit MappedFile(std::string_view bytes) : m_bytes(bytes) {}
  std::string_view m_bytes;
};

std::optional<FileStatus> file_status(const std::string& path);
bool is_regular_file(const std::string& path);
bool is_directory(const std::string& path);
bool is_writable(const std::string& path);
std::optional<std::string> link_target(const std::string& path);
// With every link resolved; `path` itself when that fails.
std::string real_path(const std::string& path);
// Sorted; empty when the directory cannot be read.
Words list_directory(const std::string& path);

Result<std::string> read_file(const std::string& path, size_t limit = SIZE_MAX - 1);
// For a file whose absence, or any other failure to read it, means the same as no content.
std::string read_file_or_empty(const std::string& path, size_t limit = SIZE_MAX - 1);
// Of its content; empty when it cannot be read.
std::string digest_of_file(const std::string& path);
Status write_file(const std::string& path, std::string_view bytes);
// The same for a file that can be run.
Status write_script(const std::string& path, std::string_view bytes);
// Readers see the old content or the new, never a part.
Status replace_file(const std::string& path, std::string_view bytes);
// The same for a file that people edit. It keeps its permissions, and is left alone if read-only.
Status replace_users_file(const std::string& path, std::string_view bytes);
// False when `from` is gone, or cannot be renamed.
bool rename_file(const std::string& from, const std::string& to);
// Copies when it has to cross file systems.
Status move_file(const std::string& from, const std::string& to);
Status create_directories(const std::string& path);
Status create_private_directory(const std::string& path);
Status replace_link(const std::string& path, const std::string& target);
// Sets the time of modification to whole seconds since the epoch, or to the file system's present.
Status touch_file(const std::string& path, std::optional<int> seconds = std::nullopt);
void remove_file(const std::string& path);
// So that no build tool takes it for a finished output. A link stays, and its file is made old.
void discard_output(const std::string& path);
void remove_tree(const std::string& path);

// Random letters and digits for a file name that no other process will choose.
std::string unique_name();

} // namespace flagman
