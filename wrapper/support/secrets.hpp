// Keeps passwords and keys out of what flagman stores and what users pass on.
//
//   redis://ci:hunter2@cache   ->  redis://ci:***@cache   everywhere, records included
//   -DAPI_KEY=abc123           ->  -DAPI_KEY=***          in what is made for sharing
//
// A secret is known by where it stands, never by how it looks. A reference such as ${PASSWORD} is
// no secret, and stays.
#pragma once

#include "support/text.hpp"

#include <set>

namespace flagman {

inline constexpr std::string_view k_mask = "***";

// `text` with the password of each URL in it masked.
std::string without_url_passwords(std::string_view text);

// Whether a macro, variable or option of this name holds a secret. API_KEY, dbPassword and
// --auth-token do; TOKEN_FILE, KEY_SIZE and -Rpass do not.
bool names_a_secret(std::string_view name);

// Whether `value` can be masked wherever it stands. A short one is also part of harmless words.
bool is_distinct(std::string_view value);

// Masks what must not be in a page, a SARIF file or a bundle: passwords and tokens in URLs, and
// the value of each name that names_a_secret().
//
// A compiler may quote a macro's value without its name. So each value that is masked is also
// remembered, and masked in all later text. Mask a command before its output.
class SecretMasker {
public:
  // Lines of a log, a message or a rule file. A value ends at a space, unless it is quoted.
  std::string text(std::string_view text);
  // One argument, or a variable as NAME=VALUE. A value runs to the end.
  std::string word(std::string_view word);
  // A command, where a value may also be the word after its option, as in "--password x".
  Words words(std::span<const std::string> words);

  // Has `value` masked from now on, wherever it stands, unless it is too short to be distinct.
  void remember(std::string_view value);

private:
  enum class ValueEnd : uint8_t { at_space, with_text };

  std::string mask(std::string_view text, ValueEnd value_end);

  std::set<std::string, std::less<>> m_values;
};

} // namespace flagman
