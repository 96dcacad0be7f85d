#include "planning/nvcc/tokens.hpp"

#include "support/text.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

bool is_name_character(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$';
}

llvm::StringRef after_spaces_and_comments(llvm::StringRef text) {
  for (;;) {
    text = text.drop_while(llvm::isSpace);
    if (text.consume_front("//")) {
      text = text.split('\n').second;
    } else if (text.consume_front("/*")) {
      text = text.split("*/").second;
    } else {
      return text;
    }
  }
}

size_t length_of_token(std::string_view text) {
  if (text.starts_with("<<<")) {
    return 3;
  }
  if (text.empty() || !is_name_character(text.front())) {
    return text.starts_with("::") || text.starts_with("->") ? 2 : 1;
  }
  // A number may have quotes between its digits, as in 1'000.
  const bool is_number = llvm::isDigit(text.front());
  const auto goes_on = [&](char c) { return is_name_character(c) || (is_number && c == '\''); };
  return static_cast<size_t>(std::ranges::find_if_not(text, goes_on) - text.begin());
}

// A quote that its line does not close, as in `#error don't`, hides nothing.
llvm::StringRef after_literal(llvm::StringRef text, char quote) {
  for (size_t i = 0; i < text.size() && text[i] != '\n'; ++i) {
    if (text[i] == quote) {
      return text.substr(i + 1);
    }
    if (text[i] == '\\') {
      ++i;
    }
  }
  return text;
}

} // namespace

bool is_name(std::string_view token) {
  return !token.empty() && is_name_character(token.front()) && !llvm::isDigit(token.front());
}

std::string_view take_token(std::string_view& text) {
  text = after_spaces_and_comments(text);
  const std::string_view token = text.substr(0, length_of_token(text));
  text.remove_prefix(token.size());
  if (token == "\"" || token == "'") {
    text = after_literal(text, token.front());
  } else if (text.starts_with('"') && listed("R LR uR UR u8R", token)) {
    const auto [delimiter, content] = llvm::StringRef(text).drop_front().split('(');
    text = content.split(formatted("){}\"", delimiter.str())).second;
    return "\"";
  }
  return token;
}

} // namespace flagman
