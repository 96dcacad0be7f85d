#include "planning/command/quoting.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>

namespace flagman {
namespace {

constexpr std::string_view k_special_in_quotes = "\\\"$`";

bool is_separator(char c) {
  return llvm::isSpace(c) || c == 0;
}

// Whether a backslash within that kind of quote protects `next`.
bool escapes(WordSyntax syntax, char quote, char next) {
  if (syntax == WordSyntax::shell) {
    return quote == 0 || (quote == '"' && has(k_special_in_quotes, next));
  }
  return syntax != WordSyntax::intel || next == '"';
}

} // namespace

std::optional<std::string> take_word(std::string_view& text, WordSyntax syntax) {
  text = llvm::StringRef(text).drop_while(is_separator);
  while (syntax == WordSyntax::intel && text.starts_with('#')) {
    text = llvm::StringRef(text).split('\n').second.drop_while(is_separator);
  }
  if (text.empty()) {
    return std::nullopt;
  }
  const bool has_single_quotes = syntax == WordSyntax::gnu || syntax == WordSyntax::shell;
  std::string word;
  char quote = 0;
  for (; !text.empty() && (quote != 0 || !is_separator(text.front())); text.remove_prefix(1)) {
    const char c = text.front();
    if (c == '\\' && text.size() > 1 && escapes(syntax, quote, text[1])) {
      text.remove_prefix(1);
      word += text.front();
    } else if (quote == 0 && (c == '"' || (c == '\'' && has_single_quotes))) {
      quote = c;
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else {
      word += c;
    }
  }
  return word;
}

Words split_words(std::string_view text, WordSyntax syntax) {
  Words words;
  while (std::optional<std::string> word = take_word(text, syntax)) {
    words.push_back(std::move(*word));
  }
  return words;
}

std::string response_file_text(std::span<const std::string> words, WordSyntax syntax) {
  const std::string_view special = syntax == WordSyntax::intel ? "\"" : "\\\"";
  std::string text;
  for (const std::string& word : words) {
    text += '"' + backslash_before(special, word) + "\"\n";
  }
  return text;
}

Words split_shell_words(std::string_view line) {
  Words words;
  split_shell_words(line, words);
  return words;
}

void split_shell_words(std::string_view line, Words& words) {
  size_t count = 0;
  const auto take = [&](std::string_view word) {
    (count++ < words.size() ? words[count - 1] : words.emplace_back()) = word;
  };
  // Nearly all words of a large database need no unquoting, and end at the next space.
  std::array<size_t, 5> specials{};
  for (size_t start = 0; start < line.size();) {
    const size_t end = std::min(line.find(' ', start), line.size());
    for (size_t i = 0; i < specials.size(); ++i) {
      specials.at(i) = specials.at(i) > start ? specials.at(i) : line.find("\"'\\\t\n"[i], start);
    }
    if (std::ranges::min(specials) < end) {
      std::string_view rest = line.substr(start);
      if (const std::optional<std::string> word = take_word(rest, WordSyntax::shell)) {
        take(*word);
      }
      start = line.size() - rest.size();
      continue;
    }
    if (end > start) {
      take(line.substr(start, end - start));
    }
    start = end + 1;
  }
  words.resize(count);
}

Words split_nvcc_list(std::string_view value) {
  Words items(1);
  bool quoted = false;
  for (size_t i = 0; i < value.size(); ++i) {
    if (value[i] == '\\' && i + 1 < value.size()) {
      items.back() += value[++i];
    } else if (value[i] == ',' && !quoted) {
      items.emplace_back();
    } else {
      quoted = quoted != (value[i] == '"');
      items.back() += value[i];
    }
  }
  std::erase(items, "");
  return items;
}

std::string quote_nvcc_list_item(std::string_view item) {
  return backslash_before("\\,\"", item);
}

std::string quote_for_xcompiler(std::string_view word) {
  return quote_nvcc_list_item(shell_quote(word));
}

// nvcc puts the definition in double quotes, and itself escapes only the double quotes within.
std::string quote_nvcc_macro(std::string_view definition) {
  return quote_nvcc_list_item(backslash_before("\\$`", definition));
}

std::string unquote_nvcc_macro(std::string_view item) {
  return split_shell_words('"' + backslash_before("\"", item) + '"').front();
}

bool nvcc_can_take_directory(std::string_view path) {
  return !path.empty() && !path.starts_with('=') && !contains_any(path, ",'") &&
         is_inert_in_quotes(path) && trim(path) == path;
}

bool nvcc_can_take_file(std::string_view path) {
  // A source's name also ends up in the names of temporary files, and in generated code.
  const auto plain = [](char c) {
    return llvm::isAlnum(c) || has(std::string_view("/._-+@:~= "), c);
  };
  return nvcc_can_take_directory(path) && !path.starts_with('-') &&
         std::ranges::all_of(path, plain);
}

bool is_inert_in_quotes(std::string_view text) {
  return !contains_any(text, k_special_in_quotes) && !contains(text, "\n");
}

std::string quote_for_make(std::string_view path) {
  return replace_all(backslash_before(" \t#", path), "$", "$$");
}

} // namespace flagman
