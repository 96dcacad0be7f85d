#include "audit/log_lines.hpp"

#include "support/text.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace flagman {
namespace {

// Removes the first word, or the first group in square brackets.
std::string_view take_token(std::string_view& line) {
  line = llvm::StringRef(line).ltrim(" \t");
  const size_t bracket =
      line.starts_with('[') ? line.substr(0, 100).find(']') : std::string_view::npos;
  const std::string_view token =
      line.substr(0, bracket != std::string_view::npos ? bracket + 1 : line.find_first_of(" \t"));
  line.remove_prefix(token.size());
  return token;
}

// GitLab follows its stamp with the stream, as in "01O".
bool is_numeric(std::string_view token) {
  return contains_any(token, "0123456789") && !token.starts_with('-') &&
         token.find_first_not_of("0123456789:.,-+/#[]()| TZOEs") == std::string_view::npos;
}

bool is_calendar_word(std::string_view token) {
  return token.size() <= 3 && listed("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed "
                                     "Thu Fri Sat Sun UTC AM PM |",
                                     token);
}

} // namespace

std::string_view without_time_stamp(std::string_view line) {
  // gh run view --log starts with "JOB<tab>STEP<tab>".
  const std::string_view head = line.substr(0, 200);
  if (const size_t tab = head.rfind("\t20");
      tab != std::string_view::npos && head.substr(tab).find('T') == 11) {
    line.remove_prefix(tab);
  }
  for (std::string_view rest = line;; line = rest) {
    const std::string_view token = take_token(rest);
    if (!is_numeric(token) && !is_calendar_word(token)) {
      return line;
    }
  }
}

std::string_view without_labels(std::string_view line) {
  for (std::string_view rest = line;; line = rest) {
    const std::string_view token = take_token(rest);
    const bool is_label = token.ends_with(':') && token.size() > 1 && !contains_any(token, "='\"");
    const bool is_tag = token.starts_with('[') && token.ends_with(']') && !token.ends_with(" ]");
    if (!is_label && !is_tag && !is_numeric(token) && !listed("==> >> + ++ +++ $", token)) {
      return line;
    }
  }
}

} // namespace flagman
