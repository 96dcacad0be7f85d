// Whether a rule file that flagman came across may be obeyed.
#pragma once

#include "planning/toolchain/facts.hpp"
#include "support/files.hpp"

namespace flagman {

// It must not be world-writable, and must belong to the user, root or the owner of flagman, unless
// FLAGMAN_TRUST lists its path, a directory above it, or its owner.
Status check_trust(const std::string& path, const FileStatus& status, Facts& facts);

} // namespace flagman
