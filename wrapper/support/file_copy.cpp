#include "support/file_copy.hpp"

#include "support/files.hpp"

#include <array>

#include <fcntl.h>
#include <sys/stat.h>

namespace flagman {
namespace {

Status write_copy(const std::string& from, const std::string& to, std::optional<int> modified) {
  struct stat original{};
  if (stat(from.c_str(), &original) != 0) {
    return fail_errno("read", from);
  }
  TRY_STATUS(write_file(to, TRY(MappedFile::open(from)).bytes()));
  if (chmod(to.c_str(), original.st_mode & ALLPERMS) != 0) {
    return fail_errno("write", to);
  }
  const timespec time = modified ? timespec{*modified, 0} : original.st_mtim;
  const std::array<timespec, 2> times = {{{0, UTIME_OMIT}, time}};
  return utimensat(AT_FDCWD, to.c_str(), times.data(), 0) == 0 ? success()
                                                               : fail_errno("set the time of", to);
}

} // namespace

Status copy_file(const std::string& from, const std::string& to, std::optional<int> modified) {
  // Under a fixed name, what a kill leaves behind is gone after the next copy.
  const std::string draft = to + ".flagman-draft";
  remove_file(draft);
  if (Status failure = write_copy(from, draft, modified)) {
    remove_file(draft);
    return failure;
  }
  return rename_file(draft, to) ? success() : fail_errno("write", to);
}

} // namespace flagman
