// The one point that keeps passwords and keys out of what flagman prints and stores.
//
//   redis://ci:hunter2@cache   ->  redis://ci:***@cache   certain
//   -DAPI_KEY=abc123           ->  -DAPI_KEY=***          possible
//
// The console, JsonWriter and the pages pass all their text through masked(). Other code calls it
// only before it cuts or quotes a text, after which a secret might no longer be recognised.
//
// A compiler may quote a value without its name. So the process remembers the secrets that it has
// met, and masks them wherever they stand in later text.
#pragma once

#include "support/secret_places.hpp"

namespace flagman {

inline constexpr std::string_view k_mask = "***";

// Whether something may have been masked in it, so that it cannot be run or compared.
inline bool holds_mask(std::string_view text) {
  return contains(text, k_mask);
}

// How much this process masks in its output: what is certain, unless a subcommand asks for more.
Masking output_masking();
void set_output_masking(Masking masking);

// Masking a result again changes nothing.
std::string masked(std::string_view text, Masking masking = output_masking());
Words masked(std::span<const std::string> words, Masking masking = output_masking());
// One word of a command, which comes after `previous`.
std::string masked_word(std::string_view word, std::string_view previous = "",
                        Masking masking = output_masking());

// Has `value` masked from now on, by `masking` and any that is stricter.
void remember_secret(std::string_view value, Masking masking);
// Remembers what may be a secret in a command.
void learn_secrets(std::span<const std::string> words);
// The values of this shell's variables with a secret's name that stand in `words`. Another shell
// could not know them for secrets.
Words shell_secrets_in(std::span<const std::string> words);
// For tests, which share a process.
void forget_secrets();

} // namespace flagman
