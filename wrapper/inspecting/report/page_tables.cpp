#include "inspecting/report/page_tables.hpp"

#include "inspecting/report/page.hpp"
#include "support/console.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// No text holds this byte, since control characters are spelled out.
constexpr std::string_view k_stem_mark = "\1";

std::string with_stem_marked(std::string_view text, std::string_view stem) {
  const size_t name_at = text.rfind('/') + 1; // 0 without a slash
  const std::string_view name = text.substr(name_at);
  std::string marked(text);
  if (!stem.empty() && name.starts_with(stem) && name.substr(stem.size()).starts_with('.')) {
    marked.replace(name_at, stem.size(), k_stem_mark);
  }
  return marked;
}

} // namespace

size_t ValueTable::number_of(std::string json) {
  const auto [entry, is_new] = m_numbers.try_emplace(std::move(json), m_numbers.size());
  if (is_new) {
    m_elements += entry->second == 0 ? "" : ",";
    m_elements += trim(entry->first);
  }
  return entry->second;
}

std::string_view stem_for_page(std::string_view path) {
  const std::string_view name = file_name(path);
  const std::string_view stem = name.substr(0, name.find('.'));
  return shell_quote(stem) == stem ? stem : "";
}

size_t PageTables::add_text(std::string_view text, std::string_view stem) {
  return add_shown(with_stem_marked(shown_on_page(masked(text)), stem));
}

size_t PageTables::add_words(const Words& words, std::string_view stem,
                             const Variables& spellings) {
  std::vector<size_t> texts;
  const std::string none;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& previous = i > 0 ? words[i - 1] : none;
    const auto spelling = spellings.find(words[i]);
    if (spelling != spellings.end() && masked_word(words[i], previous) == words[i]) {
      texts.push_back(add_shown(visible(spelling->second)));
    } else {
      texts.push_back(add_word(previous, words[i], stem));
    }
  }
  return add_list(std::move(texts));
}

size_t PageTables::add_shown(std::string_view text) {
  JsonWriter json;
  json.value(text);
  return m_texts.number_of(json.take());
}

size_t PageTables::add_word(const std::string& previous, const std::string& word,
                            std::string_view stem) {
  std::string marked = with_stem_marked(word, stem);
  const auto known = m_plain_words.find(marked);
  if (known != m_plain_words.end() && !contains(word, k_stem_mark) && !previous.starts_with("--")) {
    return known->second;
  }
  const std::string shown = visible_shell_word(masked_word(word, previous));
  if (shown != word) {
    return add_shown(shown);
  }
  const size_t number = add_shown(marked);
  m_plain_words.emplace(std::move(marked), number);
  return number;
}

// A list is stored whole, as [text, ...], or as the few changes that make it from one that is:
// {"like": list, "but": [position, text, ...]}.
size_t PageTables::add_list(std::vector<size_t> texts) {
  List& last = m_last_of_length[texts.size()];
  std::vector<size_t> changes;
  for (size_t i = 0; i < last.texts.size(); ++i) {
    if (texts[i] != last.texts[i]) {
      changes.insert(changes.end(), {i, texts[i]});
    }
  }
  JsonWriter json;
  const auto write_numbers = [&](const std::vector<size_t>& numbers) {
    json.array([&] {
      for (const size_t number : numbers) {
        json.value(number);
      }
    });
  };
  if (last.texts.empty() || changes.size() > texts.size() / 2) {
    write_numbers(texts);
    last = {m_lists.number_of(json.take()), std::move(texts)};
    return last.number;
  }
  if (changes.empty()) {
    return last.number;
  }
  json.object([&] {
    json.field("like", last.number);
    json.key("but");
    write_numbers(changes);
  });
  return m_lists.number_of(json.take());
}

} // namespace flagman
