#include "support/packing.hpp"

#include <memory>

#include <zstd.h>

namespace flagman {

std::string packed(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(
      ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size()));
  return frame;
}

Result<std::string> unpacked(std::string_view frame, size_t limit) {
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  // Four bytes can stand for a whole block, and no fewer. So a false size costs little memory.
  const uint64_t most = uint64_t{ZSTD_BLOCKSIZE_MAX} * (frame.size() / 4);
  if (size > most) { // as are the values that stand for errors
    return fail("its packed data has no valid header");
  }
  if (size > limit) {
    return fail("it holds more than {} bytes", limit);
  }
  std::string bytes(size, '\0');
  const size_t result = ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size());
  if (ZSTD_isError(result) != 0) {
    return fail("its packed data is corrupt");
  }
  return bytes;
}

} // namespace flagman
