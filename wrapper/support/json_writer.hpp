// Writes JSON whose strings are bytes.
//
// JSON libraries reject or replace what is not UTF-8, and a file name may hold anything. Such a
// byte is written as a lone surrogate, \udc80 to \udcff, which is valid JSON, is what Python's
// os.fsencode turns back into the byte, and is undone by JsonReader.
#pragma once

#include "support/text.hpp"

#include <concepts>
#include <cstdint>

namespace flagman {

class JsonWriter {
public:
  // Containers down to `spread_depth` get a line for each member. With 0, all is on one line.
  explicit JsonWriter(int spread_depth = 0) : m_spread_depth(spread_depth) {}

  // `members` is called to write the content.
  template <std::invocable Members>
  void object(const Members& members) {
    open('{');
    members();
    close('}');
  }
  template <std::invocable Elements>
  void array(const Elements& elements) {
    open('[');
    elements();
    close(']');
  }
  // An array with one object for each item, whose content `members(item)` writes.
  template <typename Range, typename Members>
  void objects(const Range& items, const Members& members) {
    array([&] {
      for (const auto& item : items) {
        object([&] { members(item); });
      }
    });
  }

  JsonWriter& key(std::string_view name);
  void value(std::string_view text);
  void value(std::span<const std::string> words);
  // To six decimal places.
  void value(double number);
  template <std::integral Integer>
  void value(Integer number) {
    literal(formatted("{}", number));
  }

  template <typename Value>
  void field(std::string_view name, const Value& content) {
    key(name).value(content);
  }
  template <typename Value>
  void field_unless_empty(std::string_view name, const Value& content) {
    if (!content.empty()) {
      field(name, content);
    }
  }

  // What has been written since the last call, so that long output can be passed on in pieces.
  std::string take();

private:
  void open(char bracket);
  void close(char bracket);
  void literal(std::string_view text);
  void separate();
  void break_line();

  std::string m_text;
  int m_spread_depth;
  int m_depth = 0;
  bool m_first = true;
  bool m_after_key = false;
};

} // namespace flagman
