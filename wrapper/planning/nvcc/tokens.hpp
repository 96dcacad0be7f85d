// Just enough of C++'s lexical rules to tell a name from the text of a comment or a literal.
#pragma once

#include <string_view>

namespace flagman {

class Tokens {
public:
  // A backslash at the end of a line must already have been taken out, with its newline.
  explicit Tokens(std::string_view text) : m_rest(text) {}

  // A name, a number, `::`, `->`, `<<<` or any other single character. A literal is just its
  // opening quote. Empty at the end.
  std::string_view next();

private:
  std::string_view take(size_t length);
  void skip_past(std::string_view end);
  bool skip_comment();
  void skip_literal(char quote);
  void skip_raw_string();

  std::string_view m_rest;
};

bool is_name(std::string_view token);

} // namespace flagman
