// The tables that keep the page of a large build small. inspecting/report/page/build.js reads them.
//
// Commands mostly differ in their own files alone. So the stem of a command's source is taken out
// of its words: for a.cpp, "obj/a.cpp.o" is stored as "obj/\1.cpp.o", which b.cpp then shares. Each
// distinct text is stored once, and so is each distinct list of texts.
#pragma once

#include "support/json_writer.hpp"
#include "support/system.hpp"

#include <unordered_map>

namespace flagman {

// Gives each distinct JSON value a number, which is its index in an array of them all.
class ValueTable {
public:
  size_t number_of(std::string json);
  std::string as_json() const { return "[" + m_elements + "]"; }

private:
  std::unordered_map<std::string, size_t> m_numbers;
  std::string m_elements;
};

// "a" for "src/a.cpp". Empty where a shell would need it quoted.
std::string_view stem_for_page(std::string_view path);

class PageTables {
public:
  // The number of a text, such as a path or a finding's evidence.
  size_t add_text(std::string_view text, std::string_view stem);
  // The number of a list of words, each as a shell takes it, or else as `spellings` has it.
  size_t add_words(const Words& words, std::string_view stem, const Variables& spellings);

  std::string texts_as_json() const { return m_texts.as_json(); }
  std::string lists_as_json() const { return m_lists.as_json(); }

private:
  struct List {
    size_t number = 0;
    std::vector<size_t> texts;
  };

  size_t add_shown(std::string_view text);
  size_t add_word(const std::string& previous, const std::string& word, std::string_view stem);
  size_t add_list(std::vector<size_t> texts);

  ValueTable m_texts;
  ValueTable m_lists;
  std::unordered_map<std::string, size_t> m_plain_words; // that need no mask and no quotes
  std::unordered_map<size_t, List> m_last_of_length;     // of the lists that are stored whole
};

} // namespace flagman
