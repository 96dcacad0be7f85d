#include "support/files.hpp"

#include "support/paths.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cmath>
#include <cstdio>
#include <tuple>

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/magic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace flagman {
namespace {

double seconds_of(const timespec& time) {
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

FileStatus status_of(const struct stat& raw) {
  using enum FileStatus::Type;
  const auto special_type = S_ISDIR(raw.st_mode) ? directory : other;
  return {.type = S_ISREG(raw.st_mode) ? regular : special_type,
          .device = raw.st_dev,
          .inode = raw.st_ino,
          .links = raw.st_nlink,
          .size = static_cast<uint64_t>(raw.st_size),
          .modified = seconds_of(raw.st_mtim),
          .changed = seconds_of(raw.st_ctim),
          .owner = raw.st_uid,
          .executable = (raw.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0,
          .world_writable = (raw.st_mode & S_IWOTH) != 0,
          .sticky = (raw.st_mode & S_ISVTX) != 0};
}

int open_descriptor(const std::string& path, File::Mode mode) {
  constexpr std::array flags = {O_RDONLY, O_RDWR, O_WRONLY | O_CREAT | O_APPEND,
                                O_WRONLY | O_CREAT | O_TRUNC};
  return ::open(path.c_str(), flags.at(static_cast<size_t>(mode)) | O_CLOEXEC, 0666);
}

} // namespace

// The kernel dates a file by its last tick, at most 10 ms ago, and Lustre by whole seconds.
double FileStatus::written_by() const {
  return modified + (modified == std::floor(modified) ? 1 : 0) + 0.01;
}

std::string FileStatus::stamp() const {
  return formatted("{}:{}", size, static_cast<uint64_t>(modified * 1e6));
}

File& File::operator=(File&& other) noexcept {
  std::swap(m_descriptor, other.m_descriptor);
  std::swap(m_path, other.m_path);
  return *this;
}

File::~File() {
  if (*this) {
    close(m_descriptor);
  }
}

Result<File> File::open(const std::string& path, Mode mode) {
  const int descriptor = open_descriptor(path, mode);
  if (descriptor < 0) {
    return fail_errno(mode == Mode::read ? "read" : "write", path);
  }
  return File(descriptor, path);
}

Result<File> File::open_if_present(const std::string& path) {
  const int descriptor = open_descriptor(path, Mode::read);
  if (descriptor >= 0) {
    return File(descriptor, path);
  }
  const int reason = errno;
  // A directory that may not be searched holds nothing that could be meant for this user.
  if (reason == ENOENT || reason == ENOTDIR || !file_status(path)) {
    return File();
  }
  errno = reason;
  return fail_errno("read", path);
}

Result<File> File::in_memory() {
  constexpr unsigned close_on_exec = 1; // MFD_CLOEXEC, which glibc names only from 2.27
  const int descriptor = static_cast<int>(syscall(SYS_memfd_create, "flagman", close_on_exec));
  if (descriptor < 0) {
    return fail_errno("create", "a file in memory");
  }
  return File(descriptor, formatted("/proc/{}/fd/{}", getpid(), descriptor));
}

Result<FileStatus> File::status() const {
  struct stat raw{};
  if (fstat(m_descriptor, &raw) != 0) {
    return fail_errno("examine", m_path);
  }
  return status_of(raw);
}

bool File::is_on_local_disk() const {
  constexpr auto k_local =
      std::to_array<uint32_t>({TMPFS_MAGIC, RAMFS_MAGIC, EXT4_SUPER_MAGIC, 0x58465342 /* XFS */,
                               BTRFS_SUPER_MAGIC, 0x794c7630 /* overlay */, SQUASHFS_MAGIC});
  struct statfs system{};
  return fstatfs(m_descriptor, &system) == 0 && has(k_local, static_cast<uint32_t>(system.f_type));
}

Result<std::string> File::read(size_t limit) const {
  std::string bytes;
  size_t filled = 0;
  while (filled <= limit) {
    if (filled == bytes.size()) {
      bytes.resize(std::min(std::max<size_t>(2 * filled, 4096), limit + 1));
    }
    const ssize_t count = ::read(m_descriptor, &bytes[filled], bytes.size() - filled);
    if (count == 0) {
      break;
    }
    if (count < 0 && errno != EINTR) {
      return fail_errno("read", m_path);
    }
    filled += static_cast<size_t>(std::max<ssize_t>(count, 0));
  }
  bytes.resize(filled);
  return bytes;
}

Status File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(m_descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) {
      return fail_errno("write", m_path);
    }
    bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(count, 0)));
  }
  return success();
}

Status File::write_at(size_t offset, std::string_view bytes) const {
  if (lseek(m_descriptor, static_cast<off_t>(offset), SEEK_SET) < 0) {
    return fail_errno("write", m_path);
  }
  return write(bytes);
}

Status File::sync() const {
  return fsync(m_descriptor) == 0 ? success() : fail_errno("write", m_path);
}

File::Lock File::try_lock() const {
  struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(m_descriptor, F_SETLK, &whole) == 0) {
    return Lock::taken;
  }
  return errno == EAGAIN || errno == EACCES ? Lock::anothers : Lock::unsupported;
}

Result<MappedFile> MappedFile::open(const std::string& path) {
  const File file = TRY(File::open(path, File::Mode::read));
  const FileStatus status = TRY(file.status());
  if (status.type != FileStatus::Type::regular) {
    return fail("cannot read {}: not a regular file", path);
  }
  if (status.size == 0) {
    return MappedFile({});
  }
  const void* start = mmap(nullptr, status.size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED) {
    return fail_errno("read", path);
  }
  return MappedFile({static_cast<const char*>(start), status.size});
}

MappedFile::~MappedFile() {
  if (!m_bytes.empty()) {
    munmap(const_cast<char*>(m_bytes.data()), m_bytes.size());
  }
}

std::optional<FileStatus> file_status(const std::string& path) {
  struct stat raw{};
  return stat(path.c_str(), &raw) == 0 ? std::optional(status_of(raw)) : std::nullopt;
}

bool is_regular_file(const std::string& path) {
  return file_status(path).value_or(FileStatus{}).type == FileStatus::Type::regular;
}

bool is_directory(const std::string& path) {
  return file_status(path).value_or(FileStatus{}).type == FileStatus::Type::directory;
}

bool is_writable(const std::string& path) {
  return access(path.c_str(), W_OK) == 0;
}

std::optional<std::string> link_target(const std::string& path) {
  std::array<char, PATH_MAX> target{};
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  return size < 0 ? std::nullopt
                  : std::optional(std::string(target.begin(), target.begin() + size));
}

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : path;
}

Words list_directory(const std::string& path) {
  Words names;
  if (DIR* directory = opendir(path.c_str())) {
    while (const dirent* entry = readdir(directory)) {
      if (!listed(". ..", entry->d_name)) {
        names.emplace_back(entry->d_name);
      }
    }
    closedir(directory);
  }
  std::ranges::sort(names);
  return names;
}

Result<std::string> read_file(const std::string& path, size_t limit) {
  return TRY(File::open(path, File::Mode::read)).read(limit);
}

std::string read_file_or_empty(const std::string& path, size_t limit) {
  return optional_of(read_file(path, limit)).value_or("");
}

std::string digest_of_file(const std::string& path) {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
  return file ? digest(file->bytes()) : "";
}

Status write_file(const std::string& path, std::string_view bytes) {
  return TRY(File::open(path, File::Mode::replace)).write(bytes);
}

Status write_script(const std::string& path, std::string_view bytes) {
  TRY_STATUS(write_file(path, bytes));
  return chmod(path.c_str(), S_IRWXU) == 0 ? success() : fail_errno("write", path);
}

Status replace_file(const std::string& path, std::string_view bytes) {
  const std::optional<FileStatus> old = file_status(path);
  if (old && old->type != FileStatus::Type::regular) {
    return write_file(path, bytes); // a device or a pipe must stay one
  }
  const std::string target = real_path(path);
  const std::string draft = target + "." + unique_name();
  Status status = write_file(draft, bytes);
  if (!status && rename_file(draft, target)) {
    return success();
  }
  llvm::consumeError(std::move(status));
  status = fail_errno("write", path);
  remove_file(draft);
  return status;
}

Status replace_users_file(const std::string& path, std::string_view bytes) {
  struct stat old{};
  if (stat(path.c_str(), &old) != 0) {
    return replace_file(path, bytes);
  }
  if (!is_writable(path)) {
    return fail_errno("write", path);
  }
  const std::string target = real_path(path);
  const std::string draft = target + "." + unique_name();
  const File file = TRY(File::open(draft, File::Mode::replace));
  // Only root can keep another's ownership, but any member can keep the group.
  std::ignore = fchown(file.descriptor(), geteuid() == 0 ? old.st_uid : geteuid(), old.st_gid);
  if (fchmod(file.descriptor(), old.st_mode) == 0 && !llvm::errorToBool(file.write(bytes)) &&
      rename_file(draft, target)) {
    return success();
  }
  Status failure = fail_errno("write", path);
  remove_file(draft);
  return failure;
}

bool rename_file(const std::string& from, const std::string& to) {
  return rename(from.c_str(), to.c_str()) == 0;
}

Status move_file(const std::string& from, const std::string& to) {
  const bool replaceable = !file_status(to) || is_regular_file(to);
  if (replaceable && rename_file(from, to)) {
    return success();
  }
  const MappedFile content = TRY(MappedFile::open(from));
  TRY_STATUS(replace_file(to, content.bytes()));
  remove_file(from);
  return success();
}

Status create_directories(const std::string& path) {
  if (path.empty() || is_directory(path)) {
    return success();
  }
  TRY_STATUS(create_directories(std::string(parent_path(path))));
  return mkdir(path.c_str(), 0777) == 0 || errno == EEXIST ? success() : fail_errno("create", path);
}

Status create_private_directory(const std::string& path) {
  return mkdir(path.c_str(), 0700) == 0 ? success() : fail_errno("create", path);
}

Status replace_link(const std::string& path, const std::string& target) {
  const std::string draft = path + "." + unique_name();
  if (symlink(target.c_str(), draft.c_str()) != 0 || !rename_file(draft, path)) {
    return fail_errno("create", path);
  }
  return success();
}

Status touch_file(const std::string& path, std::optional<int> seconds) {
  const timespec now = {0, UTIME_NOW};
  const std::array<timespec, 2> times = {now, seconds ? timespec{*seconds, 0} : now};
  return utimensat(AT_FDCWD, path.c_str(), times.data(), 0) == 0 ? success()
                                                                 : fail_errno("touch", path);
}

void remove_file(const std::string& path) {
  unlink(path.c_str());
}

void discard_output(const std::string& path) {
  if (!is_regular_file(path)) {
    return;
  }
  if (!link_target(path)) {
    remove_file(path);
  } else if (!any_glob_matches("/dev/std* /dev/fd/* /proc/*", path)) {
    llvm::consumeError(touch_file(path, 1));
  }
}

void remove_tree(const std::string& path) {
  const auto remove_entry = [](const char* entry, const struct stat*, int, FTW*) {
    return std::remove(entry);
  };
  nftw(path.c_str(), remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

std::string unique_name() {
  // The kernel hands each process sixteen random bytes, which saves a system call.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const std::string_view seed(reinterpret_cast<const char*>(getauxval(AT_RANDOM)), 16);
  static unsigned count = 0;
  return digest(formatted("{}{}.{}", seed, getpid(), ++count));
}

} // namespace flagman
