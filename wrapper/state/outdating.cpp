#include "state/outdating.hpp"

#include "planning/cmake/cmake.hpp"
#include "state/kept_files.hpp"
#include "support/debug_log.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Ninja takes 0 for a missing file.
constexpr int k_long_ago = 1;

std::string module_directory(const Record& record) {
  const Command command = Command::parse(record.as_run(), record.toolchain.compiler.dialect);
  for (const char* option : {"-J", "-module", "-module-dir", "-qmoddir="}) {
    if (const Argument* chosen = command.find_last(option)) {
      return absolute_path(record.directory, chosen->value);
    }
  }
  return record.directory;
}

// Where a makefile has `%.o %.mod: %.f90`, a module's users would otherwise read the old one. CMake
// has them wait for the module's object.
Words modules_of(const Record& record) {
  Words modules;
  if (record.language != name_of(Language::fortran) || !cmake_target_in(record.output).empty()) {
    return modules;
  }
  for (const std::string& source : record.sources) {
    const std::string text = lower(read_file_or_empty(absolute_path(record.directory, source)));
    for (const std::string& line : split(without_bom(text), "\n;")) {
      const Words words = split(line.substr(0, line.find('!')), " \t\r");
      if (words.size() == 2 && words.front() == "module") {
        modules.push_back(join_path(module_directory(record), words.back() + ".mod"));
      }
    }
  }
  return modules;
}

} // namespace

bool is_object(const RecordedOutput& output) {
  if (output.stamp.empty()) {
    return extension(output.path) == ".o" || is_ninja_fortran_intermediate(output.path);
  }
  return !output.content.empty();
}

bool writes_modules(const Record& record) {
  return !modules_of(record).empty();
}

bool is_dated_back(const std::string& path) {
  return file_status(path).value_or(FileStatus{}).modified == k_long_ago;
}

bool date_back(const std::string& path) {
  if (is_dated_back(path)) {
    return false;
  }
  debug("dating {} back", path);
  return !llvm::errorToBool(touch_file(path, k_long_ago));
}

bool remove_object(const std::string& path, const Record& record) {
  const auto exists = [&](const std::string& source) {
    const bool is_derived = is_ninja_fortran_intermediate(source);
    return is_derived || is_regular_file(absolute_path(record.directory, source));
  };
  if (!is_users_own(path)) {
    return false;
  }
  if (!std::ranges::all_of(record.sources, exists)) {
    return date_back(path);
  }
  debug("removing {}", path);
  std::ranges::for_each(modules_of(record), remove_file);
  // Ninja would compile the text again that was preprocessed with the old macros.
  for (const std::string& source : record.sources) {
    if (is_ninja_fortran_intermediate(source)) {
      remove_file(absolute_path(record.directory, source));
    }
  }
  remove_file(path);
  return true;
}

} // namespace flagman
