// Packed bytes that lie in memory, such as a section of an ELF file.
#pragma once

#include "support/error.hpp"

namespace flagman {

// These fail unless `packed` holds exactly `size` bytes. They take memory as the bytes come, so a
// wrong size costs nothing.
Result<std::string> unpack_zlib(std::string_view packed, uint64_t size);
Result<std::string> unpack_zstd(std::string_view packed, uint64_t size);

// One Zstandard frame with its size and a checksum, which `zstd -d` reads.
std::string pack_frame(std::string_view bytes);
Result<std::string> unpack_frame(std::string_view frame);

} // namespace flagman
