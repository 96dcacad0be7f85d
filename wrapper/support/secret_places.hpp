// Where secrets stand in a text. support/secrets.hpp masks them.
#pragma once

#include "support/text.hpp"

namespace flagman {

enum class Masking : uint8_t {
  none,
  certain,  // what surely is a secret: for records and all else from which a command may run again
  possible, // what may be one: for all that people pass on
};

enum class TextKind : uint8_t {
  lines, // of a log or a message, where a value ends at a space unless it is quoted
  word,  // of a command, where a value runs to the end
};

// Whether a macro, variable, header or option of this name holds a secret. API_KEY, dbPassword and
// --auth-token do, and DB_PWD and LICENCE may. TOKEN_FILE, KEY_SIZE and -Rpass do not.
bool names_a_secret(std::string_view name, Masking masking);

// Whether `next` is a secret because of the word before it, as in "--password x" and "Bearer x".
bool introduces_secret(std::string_view word, std::string_view next);

// Nothing, a mask, a switch such as ON, a small number, or a reference such as ${PASSWORD}.
bool is_harmless_value(std::string_view value);

// Views into `text`, in no order. They may overlap.
std::vector<std::string_view> secrets_in(std::string_view text, TextKind kind, Masking masking);

} // namespace flagman
