#include "planning/command/quoting.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <utility>

namespace flagman {
namespace {

constexpr std::string_view k_special_in_quotes = "\\\"$`";

// `escapes(quote, next)` says whether a backslash within that kind of quote protects `next`.
// Returns how much of the text was read.
template <typename Escapes>
size_t split_words(std::string_view text, std::string_view quotes, const Escapes& escapes,
                   llvm::function_ref<bool(std::string&&)> take) {
  std::string word;
  bool started = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && (llvm::isSpace(c) || c == 0)) {
      if (std::exchange(started, false) && !take(std::exchange(word, {}))) {
        return i;
      }
      continue;
    }
    started = true;
    if (c == '\\' && i + 1 < text.size() && escapes(quote, text[i + 1])) {
      word += text[++i];
    } else if (quote != 0 ? c == quote : has(quotes, c)) {
      quote = quote != 0 ? '\0' : c;
    } else {
      word += c;
    }
  }
  if (started) {
    take(std::move(word));
  }
  return text.size();
}

bool shell_escapes(char quote, char next) {
  return quote == 0 || (quote == '"' && has(k_special_in_quotes, next));
}

} // namespace

void split_quoted(std::string_view text, std::string_view quotes,
                  llvm::function_ref<bool(std::string&& word)> take) {
  split_words(text, quotes, [](char, char) { return true; }, take);
}

void split_response_file(std::string_view text, ResponseFileSyntax syntax,
                         llvm::function_ref<bool(std::string&& word)> take) {
  if (syntax != ResponseFileSyntax::intel) {
    split_quoted(text, syntax == ResponseFileSyntax::gnu ? "'\"" : "\"", take);
    return;
  }
  bool wants_more = true;
  for (llvm::StringRef rest = llvm::StringRef(text).ltrim(); wants_more && !rest.empty();
       rest = rest.ltrim()) {
    if (rest.front() == '#') {
      rest = rest.split('\n').second;
      continue;
    }
    const auto take_one = [&](std::string&& word) {
      wants_more = take(std::move(word));
      return false;
    };
    rest = rest.substr(
        split_words(rest, "\"", [](char, char next) { return next == '"'; }, take_one) + 1);
  }
}

std::string response_file_text(std::span<const std::string> words, ResponseFileSyntax syntax) {
  const std::string_view special = syntax == ResponseFileSyntax::intel ? "\"" : "\\\"";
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
      start += split_words(line.substr(start), "'\"", shell_escapes, [&](std::string&& word) {
        take(word);
        return false;
      });
      continue;
    }
    if (end > start) {
      take(line.substr(start, end - start));
    }
    start = end + 1;
  }
  words.resize(count);
}

std::vector<ShellWord> split_shell_text(std::string_view line) {
  std::vector<ShellWord> words;
  for (line = trim(line); !line.empty();) {
    ShellWord& found = words.emplace_back();
    const size_t length = split_words(line, "'\"", shell_escapes, [&](std::string&& word) {
      found.word = std::move(word);
      return false;
    });
    found.text = line.substr(0, length);
    line = llvm::StringRef(line).substr(length + 1).ltrim();
  }
  return words;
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
