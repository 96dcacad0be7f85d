// FLAGMAN_DEBUG=FILE has each decision appended to that file, with its reason.
#pragma once

#include "support/text.hpp"

namespace flagman {

// For a message that takes work to make.
bool is_debugging();
// Each line gets the time and the process in front, since the launches of a build share the file.
void write_debug_log(std::string_view text);

template <typename... Values>
void debug(fmt::format_string<Values...> pattern, Values&&... values) {
  if (is_debugging()) {
    write_debug_log(formatted(pattern, std::forward<Values>(values)...));
  }
}

} // namespace flagman
