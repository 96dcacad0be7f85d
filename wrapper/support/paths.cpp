#include "support/paths.hpp"

#include "support/text.hpp"

// LLVM's path functions would bring getpwnam, which a static executable cannot have.
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>

#include <fnmatch.h>

namespace flagman {
namespace {

using Segments = llvm::SmallVector<llvm::StringRef, 16>;

Segments segments_of(llvm::StringRef path) {
  Segments segments;
  path.split(segments, '/', -1, false);
  return segments;
}

} // namespace

std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string_view parent_path(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos || path == "/"
             ? std::string_view()
             : path.substr(0, std::max<size_t>(slash, 1));
}

std::string_view extension(std::string_view path) {
  const std::string_view name = file_name(path);
  return name.substr(std::min(name.rfind('.'), name.size()));
}

std::string with_extension(std::string_view path, std::string_view new_extension) {
  return std::string(path.substr(0, path.size() - extension(path).size())).append(new_extension);
}

std::string join_path(std::string_view directory, std::string_view name) {
  if (name.starts_with('/') || directory.empty()) {
    return std::string(name);
  }
  return std::string(directory).append(directory.ends_with('/') ? "" : "/").append(name);
}

std::string absolute_path(std::string_view directory, std::string_view path) {
  std::string joined = join_path(directory, path);
  if (!contains(joined, "/.") && !contains(joined, "//") && !joined.ends_with('/')) {
    return joined;
  }
  const bool from_root = joined.starts_with('/');
  Segments kept;
  for (const llvm::StringRef segment : segments_of(joined)) {
    if (segment == ".." && !kept.empty() && kept.back() != "..") {
      kept.pop_back();
    } else if (segment != "." && (segment != ".." || !from_root)) {
      kept.push_back(segment);
    }
  }
  return (from_root ? "/" : "") + llvm::join(kept, "/");
}

bool glob_matches(std::string_view pattern, std::string_view text) {
  // Most patterns are plain words, and most others differ from the text before their first
  // wildcard.
  size_t plain = 0;
  while (plain < pattern.size() && !has(std::string_view("*?[\\"), pattern[plain])) {
    ++plain;
  }
  if (!text.starts_with(pattern.substr(0, plain))) {
    return false;
  }
  return pattern == text || (plain < pattern.size() && fnmatch(std::string(pattern).c_str(),
                                                               std::string(text).c_str(), 0) == 0);
}

bool path_glob_matches(std::string_view pattern, std::string_view path) {
  const Segments wanted = segments_of(pattern);
  const Segments present = segments_of(path);
  // reached[i]: the pattern so far matches the first i segments.
  llvm::SmallVector<bool, 32> reached(present.size() + 1, !pattern.starts_with('/'));
  reached[0] = true;
  for (const llvm::StringRef segment : wanted) {
    if (segment == "**") {
      std::fill(std::ranges::find(reached, true), reached.end(), true);
      continue;
    }
    for (size_t i = present.size(); i > 0; --i) {
      reached[i] = reached[i - 1] && glob_matches(segment, present[i - 1]);
    }
    reached[0] = false;
  }
  return reached.back();
}

} // namespace flagman
