#include "planning/cmake/cmake_configuration.hpp"

#include "planning/cmake/cmake.hpp"
#include "planning/command/summary.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringRef.h>

namespace flagman {

std::string_view folder_below_target(std::string_view object) {
  if (cmake_target_in(object).empty()) {
    return "";
  }
  const llvm::StringRef below = llvm::StringRef(object).split(".dir/").second;
  const auto [folder, rest] = below.split('/');
  return rest.empty() ? llvm::StringRef() : folder;
}

std::string_view cmake_object_of(const Command& command) {
  const std::string_view output = command.value_of(Meaning::output);
  if (!cmake_target_in(output).empty()) {
    return output;
  }
  for (const Argument& argument : command.arguments) {
    if (argument.meaning() == Meaning::input && !cmake_target_in(argument.value).empty()) {
      return argument.value;
    }
  }
  return "";
}

std::string configuration_among_several(const Command& command, std::string_view directory,
                                        Facts& facts) {
  if (const Argument* macro = find_macro(command, k_configuration_macro)) {
    return llvm::StringRef(macro->value).split('=').second.trim("\"\\").str();
  }
  // Links have no macros, and nor has Fortran once Ninja has had it preprocessed.
  const std::string_view folder = folder_below_target(cmake_object_of(command));
  if (!folder.empty() &&
      facts.exists(formatted("{}/CMakeFiles/impl-{}.ninja", directory, folder))) {
    return std::string(folder);
  }
  return "";
}

std::string cmake_configuration(const Command& command, std::string_view directory, Facts& facts) {
  if (is_cmake_scratch(directory)) {
    return "";
  }
  if (std::string name = configuration_among_several(command, directory, facts); !name.empty()) {
    return name;
  }
  const std::string root = build_around(directory, facts).cmake_directory();
  if (root.empty()) {
    return "";
  }
  // flagman.cmake leaves this, since a project may set CMAKE_BUILD_TYPE without caching it.
  if (const auto noted = facts.read_text(join_path(root, ".flagman/config"))) {
    return std::string(trim(*noted));
  }
  return cmake_cache_value(cmake_cache_in(root, facts), "CMAKE_BUILD_TYPE");
}

} // namespace flagman
