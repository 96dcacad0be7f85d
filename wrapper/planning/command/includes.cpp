#include "planning/command/includes.hpp"

#include "support/paths.hpp"

#include <llvm/ADT/StringRef.h>

namespace flagman {

Include read_include(std::string_view line) {
  llvm::StringRef rest = trim(without_bom(line));
  if (!rest.consume_front("#") || !trim(rest).starts_with("include")) {
    return {};
  }
  rest = rest.substr(rest.find_first_of("<\""));
  const bool is_quoted = rest.consume_front("\"");
  rest.consume_front("<");
  return {rest.split(is_quoted ? '"' : '>').first, is_quoted};
}

Words include_directories(const Command& command, std::string_view directory) {
  Words directories;
  for (const Argument& argument : command.arguments) {
    if (argument.meaning() == Meaning::include_directory) {
      directories.push_back(absolute_path(directory, argument.value));
    }
  }
  return directories;
}

std::string find_included(const Include& include, std::string_view includer,
                          const Words& directories,
                          llvm::function_ref<bool(const std::string&)> is_file) {
  Words places = include.is_quoted ? Words{std::string(parent_path(includer))} : Words{};
  append(places, directories);
  for (const std::string& place : places) {
    if (std::string path = absolute_path(place, include.name); is_file(path)) {
      return path;
    }
  }
  return "";
}

} // namespace flagman
