#include "planning/toolchain/forwarding_script.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/system.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_longest_script = 4096;
constexpr int k_most_scripts = 4; // two may name each other

bool is_plain_shell(std::string_view interpreter, bool has_bash_env) {
  Words words = split(interpreter, " \t");
  if (!words.empty() && words.front() == "/usr/bin/env") {
    words.erase(words.begin());
  }
  const std::string_view shells = has_bash_env ? "sh dash" : "sh dash bash";
  return words.size() == 1 && listed(shells, file_name(words.front()));
}

// Nothing for a word that the shell might expand.
std::optional<std::string> literal_path(llvm::StringRef word) {
  if (word.size() > 2 && word.front() == word.back() && contains("\"'", word.take_front())) {
    word = word.drop_front().drop_back();
  }
  const auto is_plain = [](char c) {
    return llvm::isAlnum(c) || llvm::StringRef("/._+-@").contains(c);
  };
  if (word.front() != '/' || !std::ranges::all_of(word, is_plain)) {
    return std::nullopt;
  }
  return word.str();
}

} // namespace

std::optional<std::string> forwarded_program(std::string_view script, bool has_bash_env) {
  if (!script.starts_with("#!") || !is_plain_shell(first_line(script).substr(2), has_bash_env)) {
    return std::nullopt;
  }
  std::vector<Words> commands;
  for (const std::string& line : split(script, "\n")) {
    if (Words words = split(line, " \t"); !words.empty() && !words.front().starts_with('#')) {
      commands.push_back(std::move(words));
    }
  }
  if (commands.size() != 1) {
    return std::nullopt;
  }
  Words& words = commands.front();
  if (words.front() == "exec") {
    words.erase(words.begin());
  }
  if (words.size() != 2 || words.back() != R"("$@")") {
    return std::nullopt;
  }
  return literal_path(words.front());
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
