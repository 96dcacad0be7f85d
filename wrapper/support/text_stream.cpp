#include "support/text_stream.hpp"

#include <unistd.h>
#include <zlib.h>

namespace flagman {

Result<TextStream> TextStream::open(const std::string& name) {
  TextStream stream;
  stream.m_name = name == "-" ? "standard input" : name;
  stream.m_path = name == "-" ? "" : name;
  stream.m_file = {name == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(name.c_str(), "rbe"),
                   gzclose};
  if (!stream.m_file) {
    return fail_errno("read", stream.m_name);
  }
  TRY(stream.read_more());
  return stream;
}

Result<bool> TextStream::read_more() {
  constexpr unsigned piece = 64 * 1024;
  const size_t before = m_buffer.size();
  m_buffer.resize(before + piece);
  const int count = gzread(m_file.get(), &m_buffer[before], piece);
  m_buffer.resize(before + static_cast<size_t>(std::max(count, 0)));
  int code = Z_OK;
  gzerror(m_file.get(), &code);
  if (code == Z_ERRNO) {
    return fail_errno("read", m_name);
  }
  if (code != Z_OK) {
    return fail("{}: the gzip data is {}", m_name, code == Z_BUF_ERROR ? "truncated" : "damaged");
  }
  return count > 0;
}

Result<bool> TextStream::each_line(llvm::function_ref<Status(std::string_view line)> take) {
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
  TRY_STATUS(m_buffer.empty() ? success() : take(m_buffer));
  return m_buffer.empty();
}

Result<std::string_view> TextStream::whole() {
  if (gzdirect(m_file.get()) != 0 && is_regular_file(m_path)) {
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
