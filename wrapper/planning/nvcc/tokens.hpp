// Just enough of C++'s lexical rules to tell a name from the text of a comment or a literal.
#pragma once

#include <string_view>

namespace flagman {

// Removes the first token from `text` and returns it: a name, a number, `::`, `->`, `<<<` or any
// other single character. A literal is just its opening quote. Empty at the end.
//
// A backslash at the end of a line must already have been taken out, with its newline.
std::string_view take_token(std::string_view& text);

bool is_name(std::string_view token);

} // namespace flagman
