#include "inspecting/diagnose/namesakes.hpp"

#include "planning/command/includes.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_max_neighbours = 30;
constexpr size_t k_max_header_bytes = size_t{64} << 10;

// Any package may have one of these.
constexpr std::string_view k_common_names =
    "config version types defs common util utils debug error log macros platform export api";
// With a folder that has one of these on the path, the C library's own header is out of reach.
constexpr std::string_view k_standard_headers =
    "assert.h errno.h limits.h math.h signal.h stddef.h stdio.h stdlib.h string.h time.h unistd.h";

Words names_included_by(const std::string& path) {
  const std::string text =
      is_regular_file(path) ? read_file_or_empty(path, k_max_header_bytes) : "";
  Words names;
  bool is_in_comment = false; // where a header may show how to include it
  for (const std::string& line : split(text, "\r\n")) {
    if (const Include include = read_include(line); !is_in_comment && !include.name.empty()) {
      names.emplace_back(include.name);
    }
    if (const size_t opening = line.rfind("/*"); opening != std::string::npos) {
      is_in_comment = line.find("*/", opening) == std::string::npos;
    } else if (contains(line, "*/")) {
      is_in_comment = false;
    }
  }
  return names;
}

} // namespace

bool is_namesake(const std::string& header, const std::string& directory, int depth) {
  if (depth == 0 || extension(header) == ".mod") {
    return false;
  }
  const Words neighbours = list_directory(directory);
  Words included = names_included_by(join_path(directory, header));
  const auto is_standard = [](const std::string& name) { return listed(k_standard_headers, name); };
  if (has(included, header) || listed(k_common_names, with_extension(header, "")) ||
      std::ranges::any_of(neighbours, is_standard)) {
    return true;
  }
  // curl/curl.h and gsl/gsl_math.h are the package's own, by whichever name it includes them.
  if (depth == 1 && lower(header).starts_with(lower(file_name(directory)))) {
    return false;
  }
  for (const std::string& name :
       std::span(neighbours).first(std::min(neighbours.size(), k_max_neighbours))) {
    append(included, names_included_by(join_path(directory, name)));
  }
  for (std::string_view rest = directory; depth > 0; --depth, rest = parent_path(rest)) {
    append(included, names_included_by(formatted("{}.h", rest)));
    const std::string top = formatted("{}/", file_name(rest));
    // A folder that is meant for -I may have a subfolder of its own name.
    if (!is_directory(join_path(directory, top)) &&
        std::ranges::any_of(included, [&](const auto& name) { return name.starts_with(top); })) {
      return true;
    }
  }
  return false;
}

} // namespace flagman
