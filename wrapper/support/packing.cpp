#include "support/packing.hpp"

#include "support/text_stream.hpp"

#include <llvm/ADT/ScopeExit.h>

#include <limits>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

namespace flagman {
namespace {

constexpr size_t k_piece = size_t{64} * 1024;

struct Progress {
  size_t written = 0;
  bool is_sound = false;
  bool is_done = false;
};

Result<std::string> unpack(uint64_t size, llvm::function_ref<Progress(std::span<char>)> fill) {
  if (size > k_max_unpacked_bytes) {
    return fail("the unpacked bytes are above the limit of {} MiB",
                k_max_unpacked_bytes / k_mebibyte);
  }
  std::string bytes;
  Progress progress = {.is_sound = true};
  while (progress.is_sound && !progress.is_done && bytes.size() <= size) {
    const size_t before = bytes.size();
    bytes.resize(before + k_piece);
    progress = fill(std::span(bytes).subspan(before));
    bytes.resize(before + progress.written);
  }
  if (!progress.is_done || bytes.size() != size) {
    return fail("the packed bytes are truncated or damaged");
  }
  return bytes;
}

} // namespace

Result<std::string> unpack_zlib(std::string_view packed, uint64_t size) {
  z_stream stream = {.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                     .avail_in = static_cast<uInt>(
                         std::min<size_t>(packed.size(), std::numeric_limits<uInt>::max()))};
  if (inflateInit(&stream) != Z_OK) {
    exit_for_lack_of_memory();
  }
  const auto release = llvm::make_scope_exit([&] { inflateEnd(&stream); });
  return unpack(size, [&](std::span<char> room) {
    stream.next_out = reinterpret_cast<Bytef*>(room.data());
    stream.avail_out = static_cast<uInt>(room.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    return Progress{.written = room.size() - stream.avail_out,
                    .is_sound = status == Z_OK,
                    .is_done = status == Z_STREAM_END};
  });
}

Result<std::string> unpack_zstd(std::string_view packed, uint64_t size) {
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> stream(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (stream == nullptr) {
    exit_for_lack_of_memory();
  }
  ZSTD_inBuffer input = {.src = packed.data(), .size = packed.size()};
  return unpack(size, [&](std::span<char> room) {
    ZSTD_outBuffer output = {.dst = room.data(), .size = room.size()};
    const size_t status = ZSTD_decompressStream(stream.get(), &output, &input);
    // A linker that packs in parallel writes several frames.
    const bool has_input = input.pos < input.size;
    return Progress{.written = output.pos,
                    .is_sound = ZSTD_isError(status) == 0 && (has_input || output.pos > 0),
                    .is_done = status == 0 && !has_input};
  });
}

std::string pack_frame(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> packer(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (packer == nullptr) {
    exit_for_lack_of_memory();
  }
  ZSTD_CCtx_setParameter(packer.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size =
      ZSTD_compress2(packer.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) {
    exit_for_lack_of_memory(); // with room for the worst case, nothing else can fail
  }
  frame.resize(size);
  return frame;
}

Result<std::string> unpack_frame(std::string_view frame) {
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  const bool has_size = size != ZSTD_CONTENTSIZE_ERROR && size != ZSTD_CONTENTSIZE_UNKNOWN;
  return unpack_zstd(frame, has_size ? size : 0);
}

} // namespace flagman
