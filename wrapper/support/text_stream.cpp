#include "support/text_stream.hpp"

#include <archive.h>
#include <unistd.h>

namespace flagman {
namespace {

constexpr size_t k_piece = size_t{64} * 1024;

} // namespace

Result<TextStream> TextStream::open(const std::string& name) {
  TextStream stream;
  stream.m_name = name == "-" ? "standard input" : name;
  int descriptor = STDIN_FILENO;
  if (name != "-") {
    stream.m_path = name;
    stream.m_file = TRY(File::open(name, File::Mode::read));
    descriptor = stream.m_file.descriptor();
  }
  stream.m_reader = {archive_read_new(), archive_read_free};
  archive* reader = stream.m_reader.get();
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_filter_bzip2(reader);
  archive_read_support_format_raw(reader);
  archive_read_support_format_empty(reader);

  archive_entry* entry = nullptr;
  int status = archive_read_open_fd(reader, descriptor, k_piece);
  if (status == ARCHIVE_OK) {
    status = archive_read_next_header(reader, &entry);
  }
  if (status != ARCHIVE_OK && status != ARCHIVE_EOF) {
    return stream.reading_fault();
  }
  stream.m_is_empty = status == ARCHIVE_EOF;
  TRY(stream.read_more());
  return stream;
}

Status TextStream::reading_fault() const {
  const char* reason = archive_error_string(m_reader.get());
  return fail("cannot read {}, which may be truncated or damaged: {}", m_name,
              reason != nullptr ? reason : "it does not unpack");
}

Result<bool> TextStream::read_more() {
  if (m_is_empty) {
    return false;
  }
  const size_t before = m_buffer.size();
  m_buffer.resize(before + k_piece);
  const la_ssize_t count = archive_read_data(m_reader.get(), &m_buffer[before], k_piece);
  if (count < 0) {
    return reading_fault();
  }
  m_buffer.resize(before + static_cast<size_t>(count));
  return count > 0;
}

Status TextStream::each_line(llvm::function_ref<Status(std::string_view line)> take) {
  size_t number = 1;
  size_t searched = 0;
  do {
    size_t start = 0;
    for (size_t end = m_buffer.find('\n', searched); end != std::string::npos;
         end = m_buffer.find('\n', start)) {
      TRY_STATUS(take(std::string_view(m_buffer).substr(start, end - start)));
      start = end + 1;
      ++number;
    }
    m_buffer.erase(0, start);
    searched = m_buffer.size();
    if (searched > k_max_line_bytes) {
      return fail("{}:{}: the line is longer than the limit of {} MiB", m_name, number,
                  k_max_line_bytes / k_mebibyte);
    }
  } while (TRY(read_more()));
  return m_buffer.empty() ? success() : take(m_buffer);
}

Result<std::string_view> TextStream::whole() {
  if (archive_filter_code(m_reader.get(), 0) == ARCHIVE_FILTER_NONE && is_regular_file(m_path)) {
    return m_mapped.emplace(TRY(MappedFile::open(m_path))).bytes();
  }
  while (TRY(read_more())) {
    if (m_buffer.size() > k_max_unpacked_bytes) {
      return fail("{} is larger than the limit of {} MiB for a packed or piped database", m_name,
                  k_max_unpacked_bytes / k_mebibyte);
    }
  }
  return m_buffer;
}

} // namespace flagman
