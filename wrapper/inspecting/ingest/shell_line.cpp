#include "inspecting/ingest/shell_line.hpp"

#include "planning/command/quoting.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

class ShellSplitter {
public:
  explicit ShellSplitter(std::string_view line) : m_rest(line) {}

  std::vector<SimpleCommand> split() && {
    while (!m_rest.empty()) {
      const char c = m_rest.front();
      if (llvm::isSpace(c) || c == '\0') {
        m_rest.remove_prefix(1);
      } else if (is_at_redirection()) {
        m_rest = llvm::StringRef(m_rest).ltrim("0123456789&").ltrim("<>&").ltrim();
        take_word();
      } else if (has(std::string_view(";&|()"), c)) {
        m_rest.remove_prefix(1);
        end_command();
        m_depth = std::max(0, m_depth + (c == '(' ? 1 : 0) - (c == ')' ? 1 : 0));
      } else {
        add_word();
      }
    }
    end_command();
    return std::move(m_commands);
  }

private:
  bool is_at_redirection() const {
    const std::string_view sign =
        m_rest.substr(llvm::isDigit(m_rest.front()) || m_rest.front() == '&' ? 1 : 0);
    return sign.starts_with('>') || sign.starts_with('<');
  }

  void end_command() {
    if (!m_command.words.empty()) {
      m_command.depth = m_depth;
      m_commands.push_back(std::exchange(m_command, {}));
    }
  }

  void add_word() {
    m_expands = false;
    const std::string_view before = m_rest;
    std::string word = take_word();
    // Quoting such a word anew could change its meaning.
    if (contains_any(word, "*?[{~$`")) {
      m_command.spellings[word] = before.substr(0, before.size() - m_rest.size());
    }
    // Automake's $depbase names only the dependency file.
    if (m_expands && m_command.unexpanded.empty() && !word.starts_with("$depbase") &&
        !word.starts_with("depbase=")) {
      m_command.unexpanded = word;
    }
    m_command.words.push_back(std::move(word));
  }

  std::string take_word() {
    std::string word;
    char quote = 0;
    while (!m_rest.empty()) {
      const char c = m_rest.front();
      if (quote == 0 && (llvm::isSpace(c) || has(std::string_view(";&|()<>\0", 8), c))) {
        break;
      }
      if (quote != '\'' && (c == '`' || m_rest.starts_with("$("))) {
        word += take_substitution();
        continue;
      }
      m_rest.remove_prefix(1);
      if (c == '\\' && !m_rest.empty() &&
          (quote == 0 || (quote == '"' && contains("\\\"$`", m_rest.substr(0, 1))))) {
        word += m_rest.front();
        m_rest.remove_prefix(1);
      } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
        quote = quote != 0 ? '\0' : c;
      } else {
        m_expands = m_expands || (c == '$' && quote != '\'' && !m_rest.starts_with("ORIGIN"));
        word += c;
      }
    }
    return word;
  }

  std::string take_substitution() {
    const size_t end =
        std::min(m_rest.find(m_rest.front() == '`' ? '`' : ')', 1), m_rest.size() - 1);
    const std::string_view text = m_rest.substr(0, end + 1);
    m_rest.remove_prefix(text.size());
    // Automake writes `test -f 'a.c' || echo 'SRCDIR/'`a.c, and most sources are not generated.
    if (text.starts_with("`test -f ") && text.ends_with('`')) {
      const std::string directory = split_shell_words(text.substr(1, text.size() - 2)).back();
      return directory == "./" ? "" : directory;
    }
    m_expands = true;
    return std::string(text);
  }

  std::string_view m_rest;
  std::vector<SimpleCommand> m_commands;
  SimpleCommand m_command;
  int m_depth = 0;
  bool m_expands = false;
};

} // namespace

std::vector<SimpleCommand> split_shell_line(std::string_view line) {
  return ShellSplitter(line).split();
}

} // namespace flagman
