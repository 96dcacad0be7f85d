#include "planning/policy/regex.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

namespace flagman {
namespace {

// What \d and its like stand for between square brackets; empty for any other letter.
std::string_view shorthand(char letter) {
  switch (letter) {
  case 'd':
    return "0-9";
  case 'w':
    return "A-Za-z0-9_";
  case 'S':
    return "^ ";
  default:
    return "";
  }
}

// Turns an expression into POSIX's syntax, and notes its groups and its literals on the way.
class Translator {
public:
  explicit Translator(std::string_view source) : m_rest(source) {
    while (!m_rest.empty()) {
      take_element();
    }
    end_literal();
    if (m_has_outer_choice) {
      literals.clear();
    }
    std::ranges::sort(literals, std::greater(), &std::string::size);
  }

  std::string posix;
  Words group_names;
  Words literals;
  bool refers_back = false;

private:
  char take_character() {
    const char c = m_rest.front();
    m_rest = m_rest.drop_front();
    return c;
  }

  void take_element() {
    const char c = take_character();
    if (c == '\\' && !m_rest.empty()) {
      take_escape(take_character());
      return;
    }
    posix += c;
    if (!has(std::string_view("[()|?*+{.^$"), c)) {
      add_to_literal(c);
      return;
    }
    const bool makes_optional = c == '?' || c == '*' || c == '{';
    if (makes_optional && !m_literal.empty()) {
      m_literal.pop_back();
    }
    end_literal();
    if (c == '[') {
      take_set();
    } else if (c == '{') {
      const llvm::StringRef bounds = m_rest.take_front(m_rest.find('}') + 1);
      posix += bounds;
      m_rest = m_rest.drop_front(bounds.size());
    } else if (c == '(') {
      ++m_depth;
      take_group_name();
    } else if (c == ')') {
      --m_depth;
    } else if (c == '|' && m_depth == 0) {
      m_has_outer_choice = true;
    }
  }

  void take_escape(char letter) {
    if (const std::string_view set = shorthand(letter); !set.empty()) {
      end_literal();
      posix += formatted("[{}]", set);
      return;
    }
    refers_back = refers_back || llvm::isDigit(letter);
    posix += {'\\', letter};
    add_to_literal(letter);
  }

  void take_group_name() {
    std::string& name = group_names.emplace_back();
    if (m_rest.consume_front("?<")) {
      name = m_rest.split('>').first;
      m_rest = m_rest.split('>').second;
    }
  }

  void take_set() {
    // A closing bracket that comes first is a member of the set.
    for (const char* opening : {"^", "]"}) {
      if (m_rest.consume_front(opening)) {
        posix += opening;
      }
    }
    while (!m_rest.empty() && m_rest.front() != ']') {
      const char c = take_character();
      if (c == '\\' && !m_rest.empty() && (m_rest.front() == 'd' || m_rest.front() == 'w')) {
        posix += shorthand(take_character());
      } else {
        posix += c;
      }
    }
    if (m_rest.consume_front("]")) {
      posix += ']';
    }
  }

  void add_to_literal(char c) {
    if (m_depth == 0) {
      m_literal += llvm::toLower(c);
    }
  }

  void end_literal() {
    if (!m_literal.empty()) {
      literals.push_back(std::exchange(m_literal, {}));
    }
  }

  llvm::StringRef m_rest;
  std::string m_literal;
  int m_depth = 0;
  bool m_has_outer_choice = false;
};

} // namespace

Regex::Regex(std::string_view source, LetterCase letter_case) : m_letter_case(letter_case) {
  Translator translator(source);
  m_posix = std::move(translator.posix);
  m_group_names = std::move(translator.group_names);
  m_literals = std::move(translator.literals);
  m_refers_back = translator.refers_back;
}

const llvm::Regex& Regex::compiled() const {
  if (!m_compiled) {
    const bool ignores_case = m_letter_case == LetterCase::ignored;
    m_compiled = std::make_shared<llvm::Regex>(m_posix, ignores_case ? llvm::Regex::IgnoreCase
                                                                     : llvm::Regex::NoFlags);
  }
  return *m_compiled;
}

std::string Regex::fault() const {
  if (m_refers_back) {
    return "back-references are not supported";
  }
  std::string message;
  compiled().isValid(message);
  return message;
}

bool Regex::occurs_in(std::string_view text) const {
  // A search for plain text costs a hundredth of a match.
  const auto is_there = [&](const std::string& literal) {
    return llvm::StringRef(text).contains_insensitive(literal);
  };
  if (!std::ranges::all_of(m_literals, is_there)) {
    return false;
  }
  const bool is_only_text = m_letter_case == LetterCase::ignored && m_literals.size() == 1 &&
                            m_literals.front().size() == m_posix.size();
  return is_only_text || compiled().match(text);
}

std::optional<Variables> Regex::captures_in(std::string_view text) const {
  llvm::SmallVector<llvm::StringRef> groups;
  if (!compiled().match(text, &groups)) {
    return std::nullopt;
  }
  Variables captures;
  for (size_t i = 0; i < m_group_names.size() && i + 1 < groups.size(); ++i) {
    if (!m_group_names[i].empty() && !groups[i + 1].empty()) {
      captures.emplace(m_group_names[i], groups[i + 1]);
    }
  }
  return captures;
}

} // namespace flagman
