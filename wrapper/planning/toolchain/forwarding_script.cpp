#include "planning/toolchain/forwarding_script.hpp"

#include "planning/command/quoting.hpp"
#include "support/files.hpp"
#include "support/system.hpp"

#include <re2/re2.h>

namespace flagman {
namespace {

constexpr size_t k_longest_script = 4096;
constexpr int k_most_scripts = 4; // two may name each other

// A shell without options, and one command among blank lines and comments.
constexpr std::string_view k_script =
    R"(#![ \t]*(?:/usr/bin/env[ \t]+)?(?:[^ \t\n]*/)?(?:{shells})[ \t]*{blank_lines})"
    R"(\n[ \t]*(?:exec[ \t]+)?({path}|"{path}"|'{path}')[ \t]+"\$@"[ \t]*{blank_lines})";
constexpr std::string_view k_blank_lines = R"((?:\n[ \t]*(?:#.*)?)*)";
// It has nothing that the shell might expand.
constexpr std::string_view k_literal_path = R"(/[\w/.+@-]*)";

} // namespace

std::optional<std::string> forwarded_program(std::string_view script, bool has_bash_env) {
  std::string pattern =
      replace_all(k_script, "{shells}", has_bash_env ? "sh|dash" : "sh|dash|bash");
  pattern =
      replace_all(replace_all(pattern, "{blank_lines}", k_blank_lines), "{path}", k_literal_path);
  std::string word;
  if (!RE2::FullMatch(std::string(script), RE2(pattern, RE2::Latin1), &word)) {
    return std::nullopt;
  }
  return split_shell_words(word).front();
}

std::string program_behind_forwarding(const std::string& path) {
  std::string program = path;
  for (int i = 0; i < k_most_scripts; ++i) {
    const std::string text = read_file_or_empty(program, k_longest_script);
    std::optional<std::string> next = forwarded_program(text, !variable("BASH_ENV").empty());
    if (!next || text.size() > k_longest_script) {
      break;
    }
    program = std::move(*next);
  }
  return real_path(program);
}

} // namespace flagman
