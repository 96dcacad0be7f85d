// A file or standard input, read in pieces and unpacked if it is gzip, xz, zstd or bzip2.
#pragma once

#include "support/files.hpp"

#include <llvm/ADT/STLExtras.h>

#include <memory>

struct archive; // NOLINT(readability-identifier-naming): libarchive's name

namespace flagman {

// Above the longest command that Linux starts with its default stack limit, which is 2 MiB.
constexpr size_t k_max_line_bytes = 16 * k_mebibyte;
// For what has to be held in memory because it cannot be mapped.
constexpr size_t k_max_unpacked_bytes = 2048 * k_mebibyte;

class TextStream {
public:
  // "-" is standard input.
  static Result<TextStream> open(const std::string& name);

  // For messages.
  const std::string& name() const { return m_name; }
  // Its first bytes, which are then read again.
  std::string_view head() const { return m_buffer; }

  // Passes on each line, without its newline.
  Status each_line(llvm::function_ref<Status(std::string_view line)> take);
  // Valid as long as the stream.
  Result<std::string_view> whole();

private:
  // False at the end.
  Result<bool> read_more();
  Status reading_fault() const;

  std::string m_name;
  std::string m_path;
  File m_file;
  std::unique_ptr<archive, int (*)(archive*)> m_reader = {nullptr, nullptr};
  bool m_is_empty = false;
  std::string m_buffer;
  std::optional<MappedFile> m_mapped;
};

} // namespace flagman
