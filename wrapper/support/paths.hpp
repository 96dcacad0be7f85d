// Paths as text. Nothing here touches the file system.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace flagman {

std::string_view file_name(std::string_view path);
// "a.c, b.c, c.c and 2 more".
std::string some_file_names(std::span<const std::string> paths);
// Empty for the root and for a bare name.
std::string_view parent_path(std::string_view path);
// With its dot; empty when there is none.
std::string_view extension(std::string_view path);
std::string with_extension(std::string_view path, std::string_view new_extension);
std::string join_path(std::string_view directory, std::string_view name);
// `path` as seen from `directory`, without "." and "..".
std::string absolute_path(std::string_view directory, std::string_view path);
// The way from `directory` to `path`. Both are absolute, and hold no "." or "..".
std::string relative_path(std::string_view directory, std::string_view path);
// Whether `path` is `directory` or lies below it. Nothing lies in an empty one.
bool lies_in(std::string_view directory, std::string_view path);

// `text` with `to` wherever a path in it is `from` or starts so, as in -I/a/b or /a:/b.
std::string with_directory_replaced(std::string_view text, std::string_view from,
                                    std::string_view to);

// The wildcards of a glob, and the backslash that takes their meaning away.
inline constexpr std::string_view k_glob_characters = "*?[\\";

// A shell glob over any text.
bool glob_matches(std::string_view pattern, std::string_view text);
// Whether one of the space-separated `patterns` does.
bool any_glob_matches(std::string_view patterns, std::string_view text);
// Whether one of them matches one of the words.
bool has_match(std::span<const std::string> words, std::string_view patterns);
// A glob in which `*` stays within a directory and `**` spans any number of them. A pattern that
// does not start with `/` matches the end of the path.
bool path_glob_matches(std::string_view pattern, std::string_view path);

} // namespace flagman
