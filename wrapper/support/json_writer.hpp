// Writes JSON whose strings are bytes.
//
// JSON libraries reject or replace what is not UTF-8, and a file name may hold anything. Such a
// byte is written as a lone surrogate, \udc80 to \udcff, which is valid JSON, is what Python's
// os.fsencode turns back into the byte, and is undone by JsonReader.
//
// Secrets are masked in each value, before any escape could disguise them.
#pragma once

#include "support/secrets.hpp"

#include <concepts>
#include <cstdint>
#include <functional>
#include <utility>

namespace flagman {

class JsonWriter {
public:
  // Containers down to `spread_depth` get a line for each member. With 0, all is on one line.
  explicit JsonWriter(int spread_depth = 0, Masking masking = output_masking())
      : m_spread_depth(spread_depth), m_masking(masking) {}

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
  // An array with the value `value_of(item)` for each item.
  template <typename Range, typename Projection = std::identity>
  void values(const Range& items, const Projection& value_of = {}) {
    array([&] {
      for (const auto& item : items) {
        value(value_of(item));
      }
    });
  }

  // Nothing that `members` writes is masked.
  template <std::invocable Members>
  void verbatim(const Members& members) {
    const Masking masking = std::exchange(m_masking, Masking::none);
    members();
    m_masking = masking;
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
  void string(std::string_view text);
  void literal(std::string_view text);
  void separate();
  void break_line();

  std::string m_text;
  int m_spread_depth;
  Masking m_masking;
  int m_depth = 0;
  bool m_first = true;
  bool m_after_key = false;
  bool m_key_names_secret = false;
};

} // namespace flagman
