// Copies of files that keep the modification times by which build tools judge them.
#pragma once

#include "support/error.hpp"

namespace flagman {

// Copies with the permissions, and with the modification time unless `modified` gives another, in
// seconds since the epoch. The new file takes the place of `to` in one step, time included.
Status copy_file(const std::string& from, const std::string& to,
                 std::optional<int> modified = std::nullopt);

} // namespace flagman
