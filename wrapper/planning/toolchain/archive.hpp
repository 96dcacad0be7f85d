// The members of a static library, as GNU ar and llvm-ar write it.
//
// LLVM's reader would bring every object format into the executable.
#pragma once

#include "support/text.hpp"

namespace flagman {

struct ArchiveMember {
  std::string_view name; // in a thin archive, the member's path from the archive's directory
  size_t size = 0;
  std::string_view bytes; // empty in a thin archive
};

// Views into `archive`, without its index. None if it is not an archive.
std::vector<ArchiveMember> archive_members(std::string_view archive);

} // namespace flagman
