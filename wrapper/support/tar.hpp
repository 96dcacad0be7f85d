// A few files as one .tar.gz, and back. All of it happens in memory, so no name in an archive ever
// reaches the file system.
#pragma once

#include "support/error.hpp"

namespace flagman {

struct TarMember {
  std::string name;
  std::string content;
};

// The members have no owner.
Result<std::string> pack_tar(std::span<const TarMember> members);

// The content of one member. Fails if the archive is damaged, or lacks it.
Result<std::string> read_tar_member(const std::string& path, std::string_view name);

} // namespace flagman
