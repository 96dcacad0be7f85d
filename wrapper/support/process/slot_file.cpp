#include "support/process/slot_file.hpp"

#include "support/system.hpp"

#include <cerrno>

#include <fcntl.h>
#include <unistd.h>

namespace flagman {
namespace {

// Unlike the classic kind, these locks belong to the open file, which flagman's keepers share.
struct flock lock_on(size_t offset, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(offset), .l_len = 1};
}

bool set_lock(const File& file, size_t offset, short type) {
  struct flock lock = lock_on(offset, type);
  return fcntl(file.descriptor(), F_OFD_SETLK, &lock) == 0;
}

bool is_held_by_another(const File& file, size_t offset) {
  struct flock lock = lock_on(offset, F_WRLCK);
  return fcntl(file.descriptor(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

} // namespace

Result<SlotFile> SlotFile::join(const std::string& path) {
  SlotFile table(File(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600), path));
  if (!table.m_file) {
    return fail_errno("write", path);
  }
  const FileStatus status = TRY(table.m_file.status());
  if (status.type != FileStatus::Type::regular || status.owner != user_id()) {
    return fail("{} is not a file of this user's", path);
  }
  for (table.m_offset = k_slot_size; !set_lock(table.m_file, table.m_offset, F_WRLCK);
       table.m_offset += k_slot_size) {
    if (errno != EAGAIN && errno != EACCES) {
      return fail_errno("lock", path);
    }
  }
  TRY_STATUS(table.write(""));
  return table;
}

bool SlotFile::try_guard() const {
  return set_lock(m_file, 0, F_WRLCK);
}

void SlotFile::release_guard() const {
  set_lock(m_file, 0, F_UNLCK);
}

Status SlotFile::write(std::string_view bytes) const {
  std::string slot(bytes);
  slot.resize(k_slot_size);
  return m_file.write_at(m_offset, slot);
}

Result<Words> SlotFile::others() const {
  lseek(m_file.descriptor(), 0, SEEK_SET);
  const std::string all = TRY(m_file.read());
  Words slots;
  for (size_t offset = k_slot_size; offset + k_slot_size <= all.size(); offset += k_slot_size) {
    if (is_held_by_another(m_file, offset)) {
      slots.push_back(all.substr(offset, k_slot_size));
    }
  }
  return slots;
}

} // namespace flagman
