#include "support/paths.hpp"

#include "support/text.hpp"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/Path.h>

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

// LLVM calls the name of "bin/" a dot.
std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string some_file_names(std::span<const std::string> paths) {
  Words names(std::min<size_t>(paths.size(), 3));
  std::ranges::transform(paths.first(names.size()), names.begin(), file_name);
  const size_t more = paths.size() - names.size();
  return join(names, ", ") + (more > 0 ? formatted(" and {} more", more) : "");
}

std::string with_directory_replaced(std::string_view text, std::string_view from,
                                    std::string_view to) {
  constexpr std::string_view separators = "=,:; \t\n\"'";
  std::string result;
  size_t copied = 0;
  for (size_t at = text.find(from); at != std::string::npos && !from.empty();
       at = text.find(from, at + from.size())) {
    const size_t start = text.find_last_of(separators, at) + 1; // 0 if there is none
    const std::string_view after = text.substr(at + from.size());
    if (!contains(text.substr(start, at - start), "/") &&
        (after.empty() || after.front() == '/' || has(separators, after.front()))) {
      result.append(text.substr(copied, at - copied)).append(to);
      copied = at + from.size();
    }
  }
  return result.append(text.substr(copied));
}

std::string_view parent_path(std::string_view path) {
  return llvm::sys::path::parent_path(path);
}

std::string_view extension(std::string_view path) {
  return llvm::sys::path::extension(file_name(path));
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
  // LLVM would read a leading "//" as a network's name.
  const size_t slashes = std::min(joined.find_first_not_of('/'), joined.size());
  llvm::SmallString<256> plain(llvm::StringRef(joined).drop_front(slashes > 0 ? slashes - 1 : 0));
  llvm::sys::path::remove_dots(plain, true);
  return std::string(plain);
}

std::string relative_path(std::string_view directory, std::string_view path) {
  std::string way_up;
  while (!path.starts_with(join_path(directory, ""))) {
    directory = parent_path(directory);
    way_up += "../";
  }
  return way_up.append(path.substr(join_path(directory, "").size()));
}

bool lies_in(std::string_view directory, std::string_view path) {
  return !directory.empty() && join_path(path, "").starts_with(join_path(directory, ""));
}

bool glob_matches(std::string_view pattern, std::string_view text) {
  // Most patterns are plain words, and most others differ from the text before their first
  // wildcard.
  size_t plain = 0;
  while (plain < pattern.size() && !has(k_glob_characters, pattern[plain])) {
    ++plain;
  }
  if (!text.starts_with(pattern.substr(0, plain))) {
    return false;
  }
  return pattern == text || (plain < pattern.size() && fnmatch(std::string(pattern).c_str(),
                                                               std::string(text).c_str(), 0) == 0);
}

bool any_glob_matches(std::string_view patterns, std::string_view text) {
  for (llvm::StringRef rest = patterns; !rest.empty();) {
    const auto [pattern, more] = rest.split(' ');
    if (glob_matches(pattern, text)) {
      return true;
    }
    rest = more;
  }
  return false;
}

bool has_match(std::span<const std::string> words, std::string_view patterns) {
  return std::ranges::any_of(words,
                             [&](const auto& word) { return any_glob_matches(patterns, word); });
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
