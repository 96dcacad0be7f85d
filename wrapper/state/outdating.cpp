#include "state/outdating.hpp"

#include "state/fortran_modules.hpp"
#include "state/kept_files.hpp"
#include "support/debug_log.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {

std::string libtool_target_of(const std::string& path) {
  const bool is_hidden = file_name(parent_path(path)) == ".libs";
  const std::string_view directory = is_hidden ? parent_path(parent_path(path)) : parent_path(path);
  std::string name(file_name(path));
  if (extension(name) == ".o") {
    name = with_extension(name, ".lo");
  } else if (!is_hidden) {
    return "";
  } else if (extension(name) == ".a") {
    name = with_extension(name, ".la");
  } else if (contains(name, ".so")) {
    name = name.substr(0, name.find(".so")) + ".la";
  }
  const std::string target = join_path(directory, name);
  return is_regular_file(target) ? target : "";
}

bool is_object(const RecordedOutput& output) {
  if (output.stamp.empty()) {
    return extension(output.path) == ".o" || is_ninja_fortran_intermediate(output.path);
  }
  return !output.content.empty();
}

bool is_text_output(const std::string& path) {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(path));
  return file && !file->bytes().empty() && !has(file->bytes().substr(0, 4096), '\0');
}

bool date_back(const std::string& path) {
  const std::optional<FileStatus> status = file_status(path);
  if (!status || status->modified == k_outdated_time) {
    return false;
  }
  debug("dating {} back", path);
  llvm::consumeError(touch_file(libtool_target_of(path), k_outdated_time));
  return !llvm::errorToBool(touch_file(path, k_outdated_time));
}

bool remove_output(const std::string& path) {
  if (!is_regular_file(path) || !is_users_own(path)) {
    return false;
  }
  debug("removing {}", path);
  remove_file(libtool_target_of(path));
  remove_file(path);
  return true;
}

bool remove_object(const std::string& path, const Record& record) {
  // The compiler did not create this file, which may hold more than its output.
  if (record.step == Step::preprocess && absolute_path(record.directory, record.output) != path) {
    return date_back(path);
  }
  Words companions;
  for (const std::string& source : record.sources) {
    std::string absolute = absolute_path(record.directory, source);
    if (is_ninja_fortran_intermediate(source)) {
      companions.push_back(std::move(absolute)); // it was preprocessed with the old macros
    } else if (!is_regular_file(absolute)) {
      return date_back(path);
    }
  }
  // A record from before release 1.2 does not list its modules among its outputs.
  if (record.freshness.plan.empty()) {
    append(companions, module_files_of(record).written);
  }
  std::ranges::for_each(companions, remove_output);
  return remove_output(path);
}

} // namespace flagman
