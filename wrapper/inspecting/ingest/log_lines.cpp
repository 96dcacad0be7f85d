#include "inspecting/ingest/log_lines.hpp"

#include "support/text_stream.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

constexpr size_t k_none = std::string_view::npos;
constexpr std::string_view k_digits = "0123456789";
// No stamp, tag or prompt is longer.
constexpr size_t k_max_prefix = 200;
// One of GitLab's streams may fall silent in mid-line while the others go on.
constexpr size_t k_max_held = 64;
// Spack folds at the terminal's width, and nobody's is narrower.
constexpr size_t k_min_fold_width = 60;

// Removes the first word, or the first group in square brackets.
std::string_view take_token(std::string_view& line) {
  line = llvm::StringRef(line).ltrim(" \t");
  const size_t bracket = line.starts_with('[') ? line.substr(0, 100).find(']') : k_none;
  const std::string_view token =
      line.substr(0, bracket != k_none ? bracket + 1 : line.find_first_of(" \t"));
  line.remove_prefix(token.size());
  return token;
}

// GitLab follows its stamp with the stream, as in "01O".
bool is_numeric(std::string_view token) {
  return !token.starts_with('-') &&
         token.find_first_not_of("0123456789:.,-+/#[]()| TZOEs") == k_none &&
         contains_any(token, k_digits);
}

bool is_calendar_word(std::string_view token) {
  return token.size() <= 3 && listed("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed "
                                     "Thu Fri Sat Sun UTC AM PM",
                                     token);
}

// The 2 of "2 errors generated", or the line number in front of echoed source.
bool is_count(std::string_view token, std::string_view rest) {
  return token.size() < 7 && token.find_first_not_of(k_digits) == k_none && !rest.starts_with("  ");
}

bool is_tag(std::string_view token) {
  return token.starts_with('[') && token.ends_with(']') && !token.ends_with(" ]");
}

// "me@login05:~/build> ", "(env) [me@login05 build]$ ", "login05:~> " and their like.
std::string_view without_prompt(std::string_view line) {
  const std::string_view head = line.substr(0, std::min(line.find(" -"), k_max_prefix));
  const size_t sign = head.find_first_of(">$#%");
  if (sign == k_none) {
    return line;
  }
  const llvm::StringRef prompt = trim(head.substr(0, sign));
  const bool names_host = prompt.contains('@') && prompt.count(' ') <= 2;
  const bool is_one_word = !prompt.contains(' ') && line.substr(sign + 1).starts_with(' ');
  if (prompt.contains('=') || (!names_host && !is_one_word) || prompt.empty()) {
    return line;
  }
  return line.substr(sign + 1);
}

// Where GitLab's "01O " or "01O+" stands after its time stamp; 0 in any other line.
size_t gitlab_stream_column(std::string_view line) {
  constexpr size_t column = std::string_view("2026-01-02T03:04:05.123456Z ").size();
  const bool fits = line.size() >= column + 3 && line[10] == 'T' &&
                    line.substr(column - 2, 2) == "Z " && llvm::isHexDigit(line[column]) &&
                    llvm::isHexDigit(line[column + 1]) &&
                    (line[column + 2] == 'O' || line[column + 2] == 'E');
  return fits ? column : 0;
}

// Where the text starts in a numbered line of Spack's that may have been folded; otherwise 0.
size_t spack_fold_column(std::string_view line) {
  const size_t number = line.find_first_not_of(" >");
  if (line.size() < k_min_fold_width || number == k_none || !llvm::isDigit(line[number])) {
    return 0;
  }
  const size_t gap = line.find_first_not_of(k_digits, number);
  if (gap == k_none || line.substr(gap, 4) != "    ") {
    return 0;
  }
  // The numbers are padded to the width of the longest, so a wider gap is the line's own indent.
  const size_t text = std::min(line.find_first_not_of(' ', gap), line.size());
  return text <= gap + 5 ? text : gap + 4;
}

} // namespace

std::string_view without_time_stamp(std::string_view line) {
  // gh run view --log starts with "JOB<tab>STEP<tab>".
  const std::string_view head = line.substr(0, k_max_prefix);
  if (const size_t tab = head.rfind("\t20"); tab != k_none && head.substr(tab).find('T') == 11) {
    line.remove_prefix(tab);
  }
  bool follows_stamp = false;
  for (std::string_view rest = line; true;) {
    const bool is_indented = rest.starts_with("  ");
    const std::string_view token = take_token(rest);
    const bool is_separator = token == "|" && follows_stamp && !is_indented;
    if (!is_numeric(token) && !is_calendar_word(token) && !is_separator) {
      return line;
    }
    follows_stamp = !is_count(token, rest);
    if (follows_stamp) {
      line = rest;
    }
  }
}

std::string_view without_tags(std::string_view line) {
  for (llvm::StringRef rest = trim(line); true; rest = rest.ltrim()) {
    line = rest;
    if (line.starts_with("b'") || line.starts_with("b\"")) {
      rest = rest.drop_front(2);
      rest.consume_back(line.substr(1, 1));
    } else if (!line.starts_with(">>> ") && rest.consume_front(">")) {
      rest = without_time_stamp(rest.ltrim('>'));
    } else if (!rest.consume_front("<stdout>:") && !rest.consume_front("<stderr>:") &&
               !rest.consume_front("##[error]")) {
      std::string_view after = rest;
      const std::string_view token = take_token(after);
      // A share, as in "[ 42%]", is the build tool's own.
      if (!is_tag(token) || token.ends_with("%]")) {
        return line;
      }
      rest = llvm::StringRef(after).ltrim(':');
    }
  }
}

std::string_view without_labels(std::string_view line) {
  for (std::string_view rest = without_prompt(without_tags(line)); true;) {
    const std::string_view untagged = rest;
    const std::string_view token = take_token(rest);
    const bool is_label = token.ends_with(':') && token.size() > 1 && !contains_any(token, "='\"");
    if (!is_label && !is_tag(token) && !is_numeric(token) &&
        !listed("==> > >> >>> + ++ +++ $ % | ❯", token)) {
      return untagged;
    }
  }
}

std::string as_plain_text(std::string_view line) {
  std::string plain = without_colours(line);
  // The no-break space, the figure space and the narrow no-break space.
  for (const std::string_view space : {"\u00A0", "\u2007", "\u202F"}) {
    if (contains(plain, space)) {
      plain = replace_all(plain, space, " ");
    }
  }
  return plain;
}

Status LineJoiner::take(std::string_view line, size_t number) {
  if (const size_t column = gitlab_stream_column(line); column > 0) {
    return take_from_gitlab(line, number, column);
  }
  if (!m_held.empty() && m_held.back().fold_column > 0) {
    Held& last = m_held.back();
    const size_t indent = line.find_first_not_of(' ');
    if (indent != k_none && indent >= last.fold_column && last.text.size() <= k_max_line_bytes) {
      last.text += line.substr(last.fold_column);
      last.fold_column = line.size() < k_min_fold_width ? 0 : last.fold_column;
      return success();
    }
  }
  TRY_STATUS(finish());
  if (const size_t column = spack_fold_column(line); column > 0) {
    m_held.push_back({.text = std::string(line), .number = number, .fold_column = column});
    return success();
  }
  return m_sink(line, number);
}

Status LineJoiner::take_from_gitlab(std::string_view line, size_t number, size_t stream_column) {
  const std::string_view stream = line.substr(stream_column, 3);
  const bool continues = line.substr(stream_column + 3, 1) == "+";
  const std::string_view text = line.substr(std::min(stream_column + 4, line.size()));
  const auto open = std::ranges::find_if(
      m_held, [&](const Held& held) { return held.stream == stream && !held.is_whole; });
  if (open != m_held.end() && continues && open->text.size() <= k_max_line_bytes) {
    open->text += text;
    return success();
  }
  if (open != m_held.end()) {
    open->is_whole = true;
  }
  m_held.push_back({.text = std::string(text), .number = number, .stream = std::string(stream)});
  return pass_on_whole_lines();
}

Status LineJoiner::pass_on_whole_lines() {
  while (!m_held.empty() && (m_held.front().is_whole || m_held.size() > k_max_held)) {
    TRY_STATUS(m_sink(m_held.front().text, m_held.front().number));
    m_held.pop_front();
  }
  return success();
}

Status LineJoiner::finish() {
  for (Held& held : m_held) {
    held.is_whole = true;
  }
  return pass_on_whole_lines();
}

} // namespace flagman
