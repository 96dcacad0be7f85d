// Reads JSON whose strings are bytes, one value at a time and without building a tree.
//
// Bytes that are not UTF-8 are accepted both raw, as CMake writes them, and as JsonWriter's lone
// surrogates. After the first fault every call does nothing, so callers check ok() once at the end.
#pragma once

#include "support/text.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace flagman {

class JsonReader {
public:
  explicit JsonReader(std::string_view text) : m_text(text) {}

  // `member` gets each key and must read or skip its value.
  void object(llvm::function_ref<void(std::string_view key)> member);
  // `element` must read or skip one value.
  void array(llvm::function_ref<void()> element);

  // These two reuse the memory of their argument.
  void read(std::string& text);
  void read(Words& words);
  std::string string();
  double number();
  bool boolean();
  void skip();

  // The first character of the next value; 0 at the end.
  char peek();
  // Stops reading, as a fault does.
  void stop(std::string_view problem);

  bool ok() const { return m_problem.empty(); }
  std::string_view problem() const { return m_problem; }
  size_t offset() const { return m_offset; }

private:
  bool take(char wanted);
  void container(char opening, char closing, llvm::function_ref<void()> item);
  // A view of the input, or of `buffer` when there are escapes to undo.
  std::string_view string_in(std::string& buffer);
  void unescape(std::string& text);
  unsigned hex_digits();

  std::string_view m_text;
  size_t m_offset = 0;
  int m_depth = 0;
  std::string_view m_problem;
};

} // namespace flagman
