#include "support/tar.hpp"

#include "support/system.hpp"
#include "support/text_stream.hpp"

#include <array>
#include <memory>

#include <archive.h>
#include <archive_entry.h>

namespace flagman {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;
using Entry = std::unique_ptr<archive_entry, void (*)(archive_entry*)>;

std::string_view fault_of(const Archive& handle) {
  const char* reason = archive_error_string(handle.get());
  return reason != nullptr ? reason : "it is damaged";
}

la_ssize_t append_to_string(archive* /*writer*/, void* target, const void* bytes, size_t size) {
  static_cast<std::string*>(target)->append(static_cast<const char*>(bytes), size);
  return static_cast<la_ssize_t>(size);
}

Result<std::string> read_content(const Archive& reader, const std::string& path) {
  std::string content;
  std::array<char, size_t{64} * 1024> piece{};
  while (const la_ssize_t count = archive_read_data(reader.get(), piece.data(), piece.size())) {
    if (count < 0) {
      return fail("cannot read {}: {}", path, fault_of(reader));
    }
    content.append(piece.data(), static_cast<size_t>(count));
    if (content.size() > k_max_unpacked_bytes) {
      return fail("{} unpacks to more than the limit of {} MiB", path,
                  k_max_unpacked_bytes / k_mebibyte);
    }
  }
  return content;
}

} // namespace

Result<std::string> pack_tar(std::span<const TarMember> members) {
  std::string packed;
  const Archive writer(archive_write_new(), archive_write_free);
  archive_write_add_filter_gzip(writer.get());
  archive_write_set_format_ustar(writer.get());
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  bool is_sound =
      archive_write_open(writer.get(), &packed, nullptr, append_to_string, nullptr) == ARCHIVE_OK;
  for (const auto& [name, content] : members) {
    const Entry entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_perm(entry.get(), 0644);
    archive_entry_set_mtime(entry.get(), static_cast<time_t>(now()), 0);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(content.size()));
    is_sound = is_sound && archive_write_header(writer.get(), entry.get()) == ARCHIVE_OK &&
               archive_write_data(writer.get(), content.data(), content.size()) >= 0;
  }
  if (!is_sound || archive_write_close(writer.get()) != ARCHIVE_OK) {
    return fail("cannot make the archive: {}", fault_of(writer));
  }
  return packed;
}

Result<std::string> read_tar_member(const std::string& path, std::string_view name) {
  const MappedFile file = TRY(MappedFile::open(path));
  const Archive reader(archive_read_new(), archive_read_free);
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_format_tar(reader.get());
  int status = archive_read_open_memory(reader.get(), file.bytes().data(), file.bytes().size());
  while (status == ARCHIVE_OK) {
    archive_entry* entry = nullptr;
    status = archive_read_next_header(reader.get(), &entry);
    const char* found = status == ARCHIVE_OK ? archive_entry_pathname(entry) : nullptr;
    if (found != nullptr && found == name) {
      return read_content(reader, path);
    }
  }
  if (status == ARCHIVE_EOF) {
    return fail("{} lacks {}", path, name);
  }
  return fail("cannot read {}: {}", path, fault_of(reader));
}

} // namespace flagman
