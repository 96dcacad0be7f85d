// A table that unrelated processes share, in which each has one slot for as long as it lives.
//
// A slot belongs to whoever holds the lock on its first byte. The kernel drops that lock when the
// holder ends, even by SIGKILL, so a slot without a lock is free whatever it says. The file is
// never removed, since two processes could then hold different files of one name.
#pragma once

#include "support/files.hpp"

namespace flagman {

class SlotFile {
public:
  static constexpr size_t k_slot_size = 64;

  // Creates the file if need be, and takes a free slot, which starts as zeros. The file has to be
  // this user's own.
  static Result<SlotFile> join(const std::string& path);

  // Whoever holds the guard can read the others' slots and write its own as one step. This never
  // waits, because the holder may have been stopped by its terminal.
  bool try_guard() const;
  void release_guard() const;

  Status write(std::string_view bytes) const;
  // The slots that other live processes hold.
  Result<Words> others() const;

private:
  explicit SlotFile(File file) : m_file(std::move(file)) {}

  File m_file;
  size_t m_offset = 0; // the guard is the lock at 0
};

} // namespace flagman
