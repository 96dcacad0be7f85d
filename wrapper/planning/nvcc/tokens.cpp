#include "planning/nvcc/tokens.hpp"

#include "support/text.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

bool is_name_character(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$';
}

// A number may have quotes between its digits, as in 1'000.
size_t length_of_word(std::string_view text) {
  const bool is_number = llvm::isDigit(text.front());
  size_t length = 1;
  while (length < text.size() &&
         (is_name_character(text[length]) || (is_number && text[length] == '\''))) {
    ++length;
  }
  return length;
}

} // namespace

bool is_name(std::string_view token) {
  return !token.empty() && is_name_character(token.front()) && !llvm::isDigit(token.front());
}

std::string_view Tokens::take(size_t length) {
  const std::string_view token = m_rest.substr(0, length);
  m_rest.remove_prefix(token.size());
  return token;
}

void Tokens::skip_past(std::string_view end) {
  const size_t found = m_rest.find(end);
  take(found == std::string_view::npos ? found : found + end.size());
}

bool Tokens::skip_comment() {
  if (m_rest.starts_with("//")) {
    skip_past("\n");
    return true;
  }
  if (m_rest.starts_with("/*")) {
    take(2);
    skip_past("*/");
    return true;
  }
  return false;
}

// A quote that its line does not close, as in `#error don't`, hides nothing.
void Tokens::skip_literal(char quote) {
  for (size_t i = 0; i < m_rest.size() && m_rest[i] != '\n'; ++i) {
    if (m_rest[i] == quote) {
      take(i + 1);
      return;
    }
    if (m_rest[i] == '\\') {
      ++i;
    }
  }
}

void Tokens::skip_raw_string() {
  const std::string_view delimiter = take(m_rest.find('('));
  skip_past(formatted("){}\"", delimiter));
}

std::string_view Tokens::next() {
  while (!m_rest.empty()) {
    const char first = m_rest.front();
    if (is_name_character(first)) {
      const std::string_view word = take(length_of_word(m_rest));
      if (!m_rest.starts_with('"') || !listed("R LR uR UR u8R", word)) {
        return word;
      }
      const std::string_view quote = take(1);
      skip_raw_string();
      return quote;
    }
    if (first == '"' || first == '\'') {
      const std::string_view quote = take(1);
      skip_literal(first);
      return quote;
    }
    if (llvm::isSpace(first)) {
      m_rest.remove_prefix(1);
    } else if (m_rest.starts_with("<<<")) {
      return take(3);
    } else if (!skip_comment()) {
      return take(m_rest.starts_with("::") || m_rest.starts_with("->") ? 2 : 1);
    }
  }
  return {};
}

} // namespace flagman
