// Bytes as one Zstandard frame with a checksum, which `zstd -d` reads, and back.
#pragma once

#include "support/error.hpp"

namespace flagman {

std::string packed(std::string_view bytes);

// Fails for a frame that is damaged or cut short, or that holds more than `limit` bytes.
Result<std::string> unpacked(std::string_view frame, size_t limit);

} // namespace flagman
