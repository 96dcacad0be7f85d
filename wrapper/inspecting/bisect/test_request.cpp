#include "inspecting/bisect/test_request.hpp"

#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// `quote` is the one that is open, if any.
std::string quoted_within(char quote, const std::string& path) {
  if (quote == '"') {
    return backslash_before("\"\\$`", path);
  }
  return quote == '\'' ? replace_all(path, "'", R"('\'')") : shell_quote(path);
}

} // namespace

bool TestRequest::covers(const std::string& source) const {
  const auto matches = [&](const std::string& glob) {
    return path_glob_matches(glob, source) || path_glob_matches(join_path(glob, "**"), source);
  };
  return only.empty() || std::ranges::any_of(only, matches);
}

std::string TestRequest::test_with(const std::string& program_path,
                                   const std::string& scratch) const {
  std::string line;
  // Inside $(...) the quotes start afresh, so this has the open one for each level.
  std::string quotes = " ";
  for (std::string_view rest = test; !rest.empty();) {
    char& quote = quotes.back();
    const char next = rest.front();
    const bool is_program = rest.starts_with(k_program_mark);
    if (is_program || rest.starts_with(k_scratch_mark)) {
      line += quoted_within(quote, is_program ? program_path : scratch);
      rest.remove_prefix(rest.find('}') + 1);
      continue;
    }
    size_t length = 1;
    if (next == quote) {
      quote = ' ';
    } else if (quote == ' ' && (next == '\'' || next == '"')) {
      quote = next;
    } else if (quote != '\'' && (next == '\\' || rest.starts_with("${"))) {
      length = std::min<size_t>(2, rest.size()); // ${program} is the shell's own variable
    } else if (quote != '\'' && rest.starts_with("$(")) {
      quotes.push_back(' ');
    } else if (quote == ' ' && next == ')' && quotes.size() > 1) {
      quotes.pop_back();
    }
    line += rest.substr(0, length);
    rest.remove_prefix(length);
  }
  return line;
}

} // namespace flagman
