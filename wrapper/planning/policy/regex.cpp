#include "planning/policy/regex.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include <re2/re2.h>
#include <re2/set.h>

namespace flagman {
namespace {

// RE2 builds an automaton's states as a text calls for them, and starts afresh at this size.
constexpr int64_t k_max_automaton_bytes = int64_t{32} << 20;

RE2::Options options_for(Regex::LetterCase letter_case) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  options.set_longest_match(true);
  options.set_dot_nl(true);
  options.set_case_sensitive(letter_case == Regex::LetterCase::matters);
  options.set_max_mem(k_max_automaton_bytes);
  return options;
}

re2::StringPiece piece_of(std::string_view text) {
  return {text.data(), text.size()};
}

void move_start(llvm::StringRef& rest, size_t length, std::string& pattern) {
  pattern += rest.substr(0, length);
  rest = rest.substr(length);
}

// In POSIX's brackets a backslash is a member like any other, and so is a "]" that comes first.
void translate_brackets(llvm::StringRef& rest, std::string& pattern) {
  move_start(rest, rest.take_front(2) == "[^" ? 2 : 1, pattern);
  for (bool is_first = true; !rest.empty() && (is_first || rest.front() != ']'); is_first = false) {
    if (rest.take_front(2) == "[:" && rest.contains(":]")) {
      move_start(rest, rest.find(":]") + 2, pattern);
    } else if (rest.size() > 4 &&
               listed("[..] [==]", (rest.take_front(2) + rest.substr(3, 2)).str())) {
      pattern += formatted("\\x{:02x}", static_cast<unsigned char>(rest[2]));
      rest = rest.drop_front(5);
    } else if (rest.front() == '\\' && !listed(R"(\d \s \w \D \S \W)", rest.take_front(2))) {
      pattern += '\\';
      move_start(rest, 1, pattern);
    } else {
      move_start(rest, 1, pattern);
    }
  }
}

} // namespace

// The names are kept here, since RE2 before 2023 knows neither "(?<" nor one name for two groups.
Regex::Regex(std::string_view source, LetterCase letter_case) : m_letter_case(letter_case) {
  const auto is_of_name = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '-'; };
  for (llvm::StringRef rest = source; !rest.empty();) {
    llvm::StringRef group = rest;
    const bool is_named = group.consume_front("(?<") || group.consume_front("(?P<");
    const llvm::StringRef name = group.take_while(is_of_name);
    if (is_named && group.substr(name.size(), 1) == ">") {
      m_group_names.emplace_back(name);
      m_pattern += '(';
      rest = group.substr(name.size() + 1);
    } else if (rest.take_front(2) != "(?" && rest.consume_front("(")) {
      m_pattern += "(?:";
    } else if (rest.front() == '[') {
      translate_brackets(rest, m_pattern);
    } else if (rest.take_front(2) == "\\Q") {
      move_start(rest, rest.find("\\E"), m_pattern);
    } else {
      move_start(rest, rest.front() == '\\' ? 2 : 1, m_pattern);
    }
  }
}

const RE2& Regex::compiled() const {
  if (!m_compiled) {
    m_compiled = std::make_shared<RE2>(m_pattern, options_for(m_letter_case));
  }
  return *m_compiled;
}

// RE2 quotes what is at fault, in the form that it was given.
std::string Regex::fault() const {
  return replace_all(compiled().error(), "(?:", "(");
}

bool Regex::occurs_in(std::string_view text) const {
  return RE2::PartialMatch(piece_of(text), compiled());
}

std::optional<Variables> Regex::captures_in(std::string_view text) const {
  std::vector<re2::StringPiece> groups(m_group_names.size() + 1);
  if (!compiled().Match(piece_of(text), 0, text.size(), RE2::UNANCHORED, groups.data(),
                        static_cast<int>(groups.size()))) {
    return std::nullopt;
  }
  Variables captures;
  for (size_t i = 1; i < groups.size(); ++i) {
    if (!groups[i].empty()) {
      captures.emplace(m_group_names[i - 1], std::string(groups[i].data(), groups[i].size()));
    }
  }
  return captures;
}

std::string Regex::replaced_in(std::string text, const std::string& replacement) const {
  RE2::GlobalReplace(&text, compiled(), replacement);
  return text;
}

struct RegexSet::Automaton {
  RE2::Set set{options_for(Regex::LetterCase::ignored), RE2::UNANCHORED};
};

RegexSet::RegexSet(std::vector<const Regex*> members)
    : m_members(std::move(members)), m_automaton(std::make_shared<Automaton>()) {
  const auto add = [&](const Regex* member) {
    return m_automaton->set.Add(member->m_pattern, nullptr) >= 0;
  };
  if (m_members.empty() || !std::ranges::all_of(m_members, add) || !m_automaton->set.Compile()) {
    m_automaton.reset();
  }
}

std::vector<int> RegexSet::occurring_in(std::string_view text) const {
  std::vector<int> found;
  if (m_automaton) {
    m_automaton->set.Match(piece_of(text), &found);
    std::ranges::sort(found);
    return found;
  }
  for (size_t i = 0; i < m_members.size(); ++i) {
    if (m_members[i]->occurs_in(text)) {
      found.push_back(static_cast<int>(i));
    }
  }
  return found;
}

} // namespace flagman
