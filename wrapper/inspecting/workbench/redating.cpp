#include "inspecting/workbench/redating.hpp"

#include "planning/toolchain/archive.hpp"
#include "state/outdating.hpp"
#include "support/file_copy.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// The date is a field of the header that stands before a member's bytes.
constexpr ptrdiff_t k_date_before_member = 44;
constexpr std::string_view k_no_date = "0           ";

} // namespace

double date_of(const std::string& path) {
  return file_status(path).value_or(FileStatus{}).modified;
}

uint64_t dates_in(const std::string& directory) {
  uint64_t hash = hash_of(std::to_string(date_of(directory)));
  for (const std::string& name : list_directory(directory)) {
    const std::string path = join_path(directory, name);
    if (!listed(".flagman .git", name) && !link_target(path)) {
      hash = hash_of(name, hash + dates_in(path));
    }
  }
  return hash;
}

Status redate(const std::string& path, int date) {
  const std::optional<FileStatus> status = file_status(path);
  if (!status) {
    return success();
  }
  return status->links > 1 ? copy_file(path, real_path(path), date) : touch_file(path, date);
}

Status outdate_archive(const std::string& path, const std::set<std::string_view>& names) {
  TRY_STATUS(redate(path, k_outdated_time));
  const MappedFile archive = TRY(MappedFile::open(path));
  for (const ArchiveMember& member : archive_members(archive.bytes())) {
    if (member.bytes.empty() || !names.contains(member.name)) {
      continue;
    }
    const auto at =
        static_cast<size_t>(member.bytes.data() - archive.bytes().data() - k_date_before_member);
    if (!archive.bytes().substr(at).starts_with(k_no_date)) {
      TRY_STATUS(TRY(File::open(path, File::Mode::update)).write_at(at, k_no_date));
      TRY_STATUS(touch_file(path, k_outdated_time));
    }
  }
  return success();
}

} // namespace flagman
