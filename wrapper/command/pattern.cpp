#include "command/pattern.hpp"

#include "command/shape.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// The value in a form in which equal meanings are equal text.
std::string_view comparable_value(const Argument& argument) {
  std::string_view value = argument.value;
  switch (argument.meaning()) {
  case Meaning::define:
    return value.ends_with("=1") && value.find('=') == value.size() - 2
               ? value.substr(0, value.size() - 2)
               : value;
  case Meaning::optimise:
    return value.empty() ? "1" : value;
  case Meaning::language:
    return value == "cuda" ? "cu" : value;
  case Meaning::linker_option: // the linker takes one dash or two
    return value.starts_with("--") ? value.substr(1) : value;
  default:
    return value;
  }
}

bool matches(const Argument& wanted, const Argument& argument) {
  if (wanted.meaning() == Meaning::unknown) {
    // A glob such as -W* also covers options that the table knows, but not the linker's.
    return argument.meaning() != Meaning::linker_option && argument.meaning() != Meaning::input &&
           glob_matches(wanted.value,
                        argument.word.empty() ? argument.option->name() : argument.word);
  }
  if (wanted.option != argument.option) {
    return false;
  }
  if (wanted.value.empty() || glob_matches(wanted.value, argument.value) ||
      glob_matches(comparable_value(wanted), comparable_value(argument))) {
    return true;
  }
  const bool has_name =
      wanted.meaning() == Meaning::define || wanted.meaning() == Meaning::linker_option;
  return has_name && !contains(wanted.value, "=") &&
         glob_matches(comparable_value(wanted), macro_name(comparable_value(argument)));
}

} // namespace

bool same_meaning(const Argument& a, const Argument& b) {
  return a.option == b.option && comparable_value(a) == comparable_value(b);
}

std::string_view order_of(const Argument& argument) {
  switch (argument.meaning()) {
  case Meaning::include_directory:
  case Meaning::forced_include:
  case Meaning::library_directory:
    return argument.option->name();
  case Meaning::library:
  case Meaning::linker_option:
    return "libraries";
  case Meaning::input:
    return argument.value.ends_with(".o") ? "" : "libraries";
  default:
    return "";
  }
}

Words rule_words(std::span<const std::string> texts) {
  Words words;
  for (const std::string& text : texts) {
    const std::string_view head = std::string_view(text).substr(0, text.find(' '));
    const Spelling* spelling = head == text ? nullptr : find_spelling(head, Dialect::gcc);
    if (spelling != nullptr && spelling->text == head && spelling->form != ValueForm::none &&
        spelling->form != ValueForm::joined) {
      words.emplace_back(head);
      words.emplace_back(trim(std::string_view(text).substr(head.size())));
    } else {
      words.push_back(text);
    }
  }
  return words;
}

Pattern::Pattern(const std::string& text) {
  // "-march" stands for "-march=*".
  const bool lacks_sign = find_spelling(text, Dialect::gcc) == nullptr &&
                          find_spelling(text + "=", Dialect::gcc) != nullptr;
  const std::string whole = lacks_sign ? text + "=" : text;
  m_wanted.arguments = m_wanted.read(rule_words({&whole, 1}), Dialect::gcc);
}

bool Pattern::matches_at(const Command& command, size_t index) const {
  if (index + length() > command.arguments.size()) {
    return false;
  }
  for (size_t i = 0; i < length(); ++i) {
    if (!matches(m_wanted.arguments[i], command.arguments[index + i])) {
      return false;
    }
  }
  return true;
}

bool Pattern::found_in(const Command& command) const {
  const Option* first = m_wanted.arguments.front().option;
  for (size_t index = 0; index < command.arguments.size(); ++index) {
    if ((first == &k_unknown_option || first == command.arguments[index].option) &&
        matches_at(command, index)) {
      return true;
    }
  }
  return false;
}

} // namespace flagman
