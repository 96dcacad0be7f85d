#include "command/quoting.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <utility>

namespace flagman {
namespace {

constexpr std::string_view k_special_in_quotes = "\\\"$`";

// `escapes(quote, next)` says whether a backslash within that kind of quote protects `next`.
template <typename Escapes>
void split_words(std::string_view text, std::string_view quotes, const Escapes& escapes,
                 llvm::function_ref<bool(std::string&&)> take) {
  std::string word;
  bool started = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && (llvm::isSpace(c) || c == 0)) {
      if (std::exchange(started, false) && !take(std::exchange(word, {}))) {
        return;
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
}

std::string quote_list_item(std::string_view item) {
  return backslash_before("\\,\"", item);
}

} // namespace

void split_quoted(std::string_view text, std::string_view quotes,
                  llvm::function_ref<bool(std::string&& word)> take) {
  split_words(text, quotes, [](char, char) { return true; }, take);
}

std::string response_file_text(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words) {
    text += '"' + backslash_before("\\\"", word) + "\"\n";
  }
  return text;
}

Words split_shell_words(std::string_view line) {
  const auto escapes = [](char quote, char next) {
    return quote == 0 || (quote == '"' && has(k_special_in_quotes, next));
  };
  Words words;
  split_words(line, "'\"", escapes, [&](std::string&& word) {
    words.push_back(std::move(word));
    return true;
  });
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

std::string quote_for_xcompiler(std::string_view word) {
  return quote_list_item(shell_quote(word));
}

// nvcc puts the definition in double quotes, and itself escapes only the double quotes within.
std::string quote_nvcc_macro(std::string_view definition) {
  return quote_list_item(backslash_before("\\$`", definition));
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
