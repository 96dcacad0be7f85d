#include "support/secrets.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>

namespace flagman {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view k_spaces = " \t\r\n";
// A shorter value would also be found inside harmless words.
constexpr size_t k_shortest_remembered = 6;
// So would a plain word, such as the value of -DSORT_KEY=double.
constexpr size_t k_shortest_remembered_word = 10;
// These bound the time that each piece of text takes.
constexpr size_t k_longest_authority = 4096;
constexpr size_t k_most_remembered = 256;

// A part of a name that ends in one of these marks a secret, so PGPASSWORD does too.
constexpr auto k_secret_endings = std::to_array<std::string_view>(
    {"password", "passwd", "passphrase", "secret", "token", "apikey", "accesskey", "secretkey",
     "credential", "credentials"});
// These do so only as the last of several parts: LICENSE_KEY and DB_PASS, but not KEY or PASS_TWO.
constexpr std::string_view k_secret_last_parts = "key pass auth";
// A name that ends in one of these says something about a secret, and does not hold it.
constexpr std::string_view k_harmless_last_parts =
    "file path dir size length len bits count type max min h";

// Where a secret stands in a text.
struct Place {
  size_t begin = 0;
  size_t end = 0;
};

// "dbPassword" and "DB_PASSWORD" are both "db" and "password".
Words parts_of(std::string_view name) {
  std::string spaced;
  char previous = 0;
  for (const char c : name) {
    if (previous >= 'a' && previous <= 'z' && c >= 'A' && c <= 'Z') {
      spaced += ' ';
    }
    spaced += llvm::isAlpha(c) ? llvm::toLower(c) : ' ';
    previous = c;
  }
  return split(spaced, " ");
}

// A switch such as USE_TOKEN=ON, a small number, or a reference to a variable.
bool is_harmless_value(std::string_view value) {
  const bool is_small_number = value.size() < 4 && std::ranges::all_of(value, llvm::isDigit);
  const bool is_reference = value.starts_with("${") && value.find('}') == value.size() - 1;
  return is_small_number || is_reference || value == k_mask ||
         listed("on off true false yes no", lower(value));
}

// The part of a URL that may hold "user:password@host". `rest` is what follows "://".
std::string_view authority_of(std::string_view rest) {
  const std::string_view url = rest.substr(0, rest.find_first_of(" \t\r\n\""));
  const std::string_view strict = url.substr(0, url.find('/'));
  // People paste passwords with a slash in them, so what is no port runs on to the next "@".
  const llvm::StringRef after_colon = llvm::StringRef(strict).rsplit(':').second;
  const bool ends_in_password = !contains(strict, "@") && !contains(strict, "[") &&
                                !std::ranges::all_of(after_colon, llvm::isDigit);
  const size_t at_sign = url.substr(0, url.find("://")).find('@');
  if (ends_in_password && at_sign != npos) {
    return url.substr(0, at_sign + 1);
  }
  return strict;
}

enum class Users : uint8_t { keep, mask_tokens };

// A URL of the web that has a user but no password carries a token there, as Git's hosts take it.
std::vector<Place> secrets_in_urls(std::string_view text, Users users) {
  std::vector<Place> places;
  for (size_t at = text.find("://"); at != npos; at = text.find("://", at + 1)) {
    const size_t begin = at + 3;
    const std::string_view authority = authority_of(text.substr(begin, k_longest_authority));
    const size_t end = authority.rfind('@');
    if (end == npos) {
      continue;
    }
    const size_t colon = authority.substr(0, end).find(':');
    const bool is_web =
        text.substr(0, at).ends_with("http") || text.substr(0, at).ends_with("https");
    if (colon != npos) {
      places.push_back({begin + colon + 1, begin + end});
    } else if (is_web && users == Users::mask_tokens) {
      places.push_back({begin, begin + end});
    }
  }
  std::erase_if(places, [&](const Place& place) {
    const std::string_view value = text.substr(place.begin, place.end - place.begin);
    return value.empty() || (value.starts_with("${") && value.ends_with('}'));
  });
  return places;
}

// The name that ends where `text` does, with an option's dashes.
std::string_view name_at_end_of(std::string_view text) {
  size_t begin = text.size();
  while (begin > 0 &&
         (llvm::isAlnum(text[begin - 1]) || contains("_-", text.substr(begin - 1, 1)))) {
    --begin;
  }
  return text.substr(begin);
}

// Where the value that starts at `begin` ends in a line of shell. `outer_quote` is the quote that
// opened before its name, if one did.
size_t end_of_value(std::string_view text, size_t begin, char outer_quote) {
  char quote = outer_quote;
  size_t at = begin;
  for (; at < text.size() && text[at] != '\n'; ++at) {
    const char c = text[at];
    const bool ends_word =
        at + 1 == text.size() || has(k_spaces, text[at + 1]) || text[at + 1] == ',';
    const bool closes_outer_quote = c == quote && quote == outer_quote && ends_word;
    if (c == '\\' && quote != '\'') {
      ++at;
    } else if (closes_outer_quote || (quote == 0 && has(k_spaces, c))) {
      break;
    } else if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    }
  }
  return std::min(at, text.size());
}

// `place` without the quotes around it, which stay so that the text still reads as it did.
Place inside_quotes(std::string_view text, Place place) {
  constexpr std::string_view quoting = "\"'\\";
  while (place.begin < place.end && has(quoting, text[place.begin])) {
    ++place.begin;
  }
  while (place.begin < place.end && has(quoting, text[place.end - 1])) {
    --place.end;
  }
  return place;
}

// Where the value starts, if `name` and the text after it assign one: NAME=VALUE, NAME = "VALUE"
// as TOML has it, "--option VALUE", "#define NAME VALUE" or HTTP's "Bearer VALUE".
std::optional<size_t> start_of_secret(std::string_view before, std::string_view name,
                                      std::string_view after) {
  if (after.starts_with(' ')) {
    const bool is_option = name.starts_with("--") && !after.starts_with(" -");
    if (name == "Bearer" || ((is_option || before.ends_with("#define ")) && names_a_secret(name))) {
      return 1;
    }
  }
  // CMake's -DNAME:STRING=VALUE has a type between the two.
  for (const std::string_view sign : {"=", ":STRING=", " = \"", " = '"}) {
    if (after.starts_with(sign) && !after.starts_with("==") && names_a_secret(name)) {
      return sign.starts_with(' ') ? sign.size() - 1 : sign.size();
    }
  }
  return std::nullopt;
}

std::vector<Place> secrets_after_names(std::string_view text, bool value_runs_to_end) {
  constexpr std::string_view separators = "=: ";
  std::vector<Place> places;
  for (size_t at = text.find_first_of(separators); at != npos;
       at = text.find_first_of(separators, at + 1)) {
    const std::string_view name = name_at_end_of(text.substr(0, at));
    const std::string_view before = text.substr(0, at - name.size());
    const std::optional<size_t> offset = start_of_secret(before, name, text.substr(at));
    if (!offset) {
      continue;
    }
    const size_t begin = at + *offset;
    const bool follows_quote = before.ends_with('"') || before.ends_with('\'');
    const char outer_quote = follows_quote ? before.back() : '\0';
    const size_t end = value_runs_to_end ? text.size() : end_of_value(text, begin, outer_quote);
    const Place place = inside_quotes(text, {begin, end});
    if (!is_harmless_value(text.substr(place.begin, place.end - place.begin))) {
      places.push_back(place);
      at = end - 1;
    }
  }
  return places;
}

// `places` are in order, and do not overlap.
std::string with_masks(std::string_view text, std::span<const Place> places) {
  std::string result;
  size_t done = 0;
  for (const Place& place : places) {
    result += text.substr(done, place.begin - done);
    result += k_mask;
    done = place.end;
  }
  return result.append(text.substr(done));
}

} // namespace

std::string without_url_passwords(std::string_view text) {
  return with_masks(text, secrets_in_urls(text, Users::keep));
}

bool names_a_secret(std::string_view name) {
  // A compiler's own options, such as -Rpass and -fmax-tokens, have one dash and hold no secret.
  if (name.starts_with("-D")) {
    name.remove_prefix(2);
  } else if (name.starts_with('-') && !name.starts_with("--")) {
    return false;
  }
  const Words parts = parts_of(name);
  if (parts.empty() || listed(k_harmless_last_parts, parts.back())) {
    return false;
  }
  if (parts.size() > 1 && listed(k_secret_last_parts, parts.back())) {
    return true;
  }
  return std::ranges::any_of(parts, [](std::string_view part) {
    return std::ranges::any_of(k_secret_endings,
                               [&](std::string_view ending) { return part.ends_with(ending); });
  });
}

bool is_distinct(std::string_view value) {
  const bool is_word = std::ranges::all_of(value, llvm::isAlpha);
  return value.size() >= (is_word ? k_shortest_remembered_word : k_shortest_remembered);
}

std::string SecretMasker::text(std::string_view text) {
  return mask(text, ValueEnd::at_space);
}

std::string SecretMasker::word(std::string_view word) {
  return mask(word, ValueEnd::with_text);
}

Words SecretMasker::words(std::span<const std::string> words) {
  Words masked;
  std::string_view previous;
  for (const std::string& current : words) {
    const bool follows_secret_option =
        previous.starts_with("--") && !contains(previous, "=") && names_a_secret(previous);
    if (follows_secret_option && !current.starts_with('-') && !is_harmless_value(current)) {
      remember(current);
      masked.emplace_back(k_mask);
    } else {
      masked.push_back(word(current));
    }
    previous = current;
  }
  return masked;
}

void SecretMasker::remember(std::string_view value) {
  if (is_distinct(value) && m_values.size() < k_most_remembered) {
    m_values.emplace(value);
  }
}

std::string SecretMasker::mask(std::string_view text, ValueEnd value_end) {
  std::string result(text);
  const auto mask_and_remember = [&](const std::vector<Place>& places) {
    for (const Place& place : places) {
      remember(std::string_view(result).substr(place.begin, place.end - place.begin));
    }
    if (!places.empty()) {
      result = with_masks(result, places);
    }
  };
  mask_and_remember(secrets_after_names(result, value_end == ValueEnd::with_text));
  mask_and_remember(secrets_in_urls(result, Users::mask_tokens));
  // From the last, so that a value goes before any other that it starts with.
  for (const std::string& value : llvm::reverse(m_values)) {
    if (contains(result, value)) {
      result = replace_all(result, value, k_mask);
    }
  }
  return result;
}

} // namespace flagman
