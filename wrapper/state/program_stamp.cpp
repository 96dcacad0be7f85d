#include "state/program_stamp.hpp"

#include "planning/toolchain/elf_note.hpp"
#include "support/files.hpp"
#include "support/json_object.hpp"
#include "support/json_writer.hpp"
#include "support/packing.hpp"

namespace flagman {
namespace {

constexpr int k_stamp_format = 1;
constexpr size_t k_most_text = 1024 * k_mebibyte;
// llvm-strip drops every section that is not loaded, unless its name starts with ".gnu.warning".
// Linkers take it for a warning only if a dot or nothing follows.
constexpr NoteName k_note = {".gnu.warning_flagman", "flagman"};

Result<std::optional<ProgramStamp>> stamp_in(std::string_view file) {
  const std::optional<std::string_view> content = TRY(note_in(file, k_note));
  if (!content) {
    return std::nullopt;
  }
  return TRY(ProgramStamp::unpack(*content));
}

} // namespace

std::string ProgramStamp::pack() const {
  JsonWriter json(0, Masking::none);
  const auto write_map = [&](std::string_view key, const auto& map) {
    json.key(key).object([&] {
      for (const auto& [name, value] : map) {
        json.field(name, value);
      }
    });
  };
  json.object([&] {
    json.field("stamp", k_stamp_format);
    json.field("id", id);
    write_map("libraries", libraries);
    write_map("archives", archives);
    json.field("unrecorded", unrecorded);
  });
  return pack_frame(json.take() + records);
}

Result<ProgramStamp> ProgramStamp::unpack(std::string_view content) {
  ProgramStamp stamp = {.records = TRY(unpack_frame(content))};
  const std::string_view header = first_line(stamp.records);
  JsonReader json(header);
  const auto read_map = [&](auto& map) {
    return [&] { json.object([&](std::string_view name) { json.read(map[std::string(name)]); }); };
  };
  int format = 0;
  read_object(json, "stamp", format, "id", stamp.id, "libraries", read_map(stamp.libraries),
              "archives", read_map(stamp.archives), "unrecorded", stamp.unrecorded);
  if (format > k_stamp_format) {
    return fail("it is of format {}, which needs a later flagman", format);
  }
  if (!json.ok() || format != k_stamp_format) {
    return fail("its first line is not a stamp's");
  }
  stamp.records.erase(0, header.size() + 1);
  return stamp;
}

Status write_stamp(const std::string& path, const ProgramStamp& stamp) {
  Status status = stamp.records.size() < k_most_text
                      ? write_note(path, k_note, stamp.pack())
                      : fail("its records take more than {} MiB", k_most_text / k_mebibyte);
  if (status) {
    return fail("cannot stamp {}: {}", path, take_failure(std::move(status)).message);
  }
  return success();
}

Result<std::optional<ProgramStamp>> read_stamp(const std::string& path) {
  const MappedFile file = TRY(MappedFile::open(path));
  Result<std::optional<ProgramStamp>> stamp = stamp_in(file.bytes());
  if (!stamp) {
    return fail("{} or its stamp is damaged: {}", path, take_failure(stamp.takeError()).message);
  }
  return stamp;
}

} // namespace flagman
