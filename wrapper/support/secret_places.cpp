#include "support/secret_places.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>

namespace flagman {
namespace {

using llvm::StringRef;
using Views = std::vector<std::string_view>;

constexpr size_t npos = std::string_view::npos;
constexpr StringRef k_blanks = " \t";
constexpr StringRef k_quoting = "\"'\\";
// Looking no further than this keeps the time in step with the size of a text.
constexpr size_t k_reach = 4096;
constexpr size_t k_longest_parameters = 16;
constexpr size_t k_shortest_token = 20;

// A part of a name that ends in one of these marks a secret, so PGPASSWORD does too.
constexpr auto k_secret_endings = std::to_array<std::string_view>(
    {"password", "passwd", "passphrase", "secret", "token", "apikey", "accesskey", "secretkey",
     "credential", "credentials", "authorization"});
// These do so only as the last of several parts: LICENSE_KEY and DB_PASS, but not KEY or PASS_TWO.
constexpr std::string_view k_secret_last_parts = "key pass auth";
// These may: anywhere in a name, at the end of a part, and as a whole part.
constexpr auto k_doubtful_words = std::to_array<std::string_view>(
    {"password", "passwd", "passcode", "secret", "apikey", "cookie", "licence", "license"});
constexpr auto k_doubtful_endings =
    std::to_array<std::string_view>({"key", "keys", "pass", "pwd", "auth"});
constexpr std::string_view k_doubtful_parts =
    "pw pswd cred creds session sessionid sig signature salt pin pat jwt bearer hmac psk otp "
    "webhook login";
// A name that ends in one of these says something about a secret, and does not hold it.
constexpr std::string_view k_harmless_last_parts =
    "file path dir size length len bits count type max min h plugin";
// These name values that look random and are public.
constexpr std::string_view k_public_last_parts = "hash sha commit rev revision version id seed";
// How the tokens of GitHub, GitLab, Slack, AWS, Google and others start. The last starts any JWT.
constexpr auto k_token_starts = std::to_array<std::string_view>(
    {"ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "ASIA",
     "AIza", "sk-", "sk_live_", "hf_", "eyJ"});

bool is_name_character(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '-';
}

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

// The part of a URL that may hold "user:password@host". `rest` is what follows "://".
std::string_view authority_of(std::string_view rest) {
  const std::string_view url = rest.substr(0, rest.find_first_of(" \t\r\n\""));
  const std::string_view strict = url.substr(0, url.find('/'));
  // People paste passwords with a slash in them, so what is no port runs on to the next "@".
  const StringRef after_colon = StringRef(strict).rsplit(':').second;
  const bool ends_in_password = !contains(strict, "@") && !contains(strict, "[") &&
                                !std::ranges::all_of(after_colon, llvm::isDigit);
  const size_t at_sign = url.substr(0, url.find("://")).find('@');
  return ends_in_password && at_sign != npos ? url.substr(0, at_sign + 1) : strict;
}

// A URL of the web that has a user but no password may carry a token there, as Git's hosts take it.
void find_in_urls(std::string_view text, Masking masking, Views& found) {
  for (size_t at = text.find("://"); at != npos; at = text.find("://", at + 1)) {
    const std::string_view authority = authority_of(text.substr(at + 3, k_reach));
    const std::string_view login = authority.substr(0, authority.rfind('@'));
    const size_t colon = login.find(':');
    const bool is_web =
        text.substr(0, at).ends_with("http") || text.substr(0, at).ends_with("https");
    if (login != authority && (colon != npos || (is_web && masking == Masking::possible))) {
      const std::string_view secret = colon == npos ? login : login.substr(colon + 1);
      if (!secret.starts_with("${") || !secret.ends_with('}')) {
        found.push_back(secret);
      }
    }
  }
}

// A run of letters, digits, "_" and "-", among its neighbours.
struct Name {
  StringRef before;
  std::string_view text;
  StringRef after;
};

// What follows a name and its sign.
struct Value {
  StringRef rest;
  bool holds_spaces = false; // as that of an HTTP header does
};

bool is_quote(char c) {
  return c == '"' || c == '\'';
}

// "Authorization: Bearer x" and "X-Api-Key: x", or else "password: x" as in YAML and JSON.
std::optional<Value> value_after_colon(const Name& name, StringRef rest, Masking masking) {
  const std::string lowered = lower(name.text);
  const bool is_path_or_scope = rest.find_first_of(":/") == 0 || name.text.starts_with('-') ||
                                name.before.take_back().find_first_of("/.:") == 0;
  const bool is_authorization = lowered.ends_with("authorization");
  if (is_path_or_scope || (masking == Masking::certain && !is_authorization)) {
    return std::nullopt;
  }
  const bool is_header = is_authorization || contains(lowered, "-") || lowered == "cookie";
  rest = rest.ltrim(" \t\\");
  const bool is_plain = !is_header && rest.find_first_of(k_quoting) != 0;
  if (!names_a_secret(name.text, is_plain ? Masking::certain : Masking::possible)) {
    return std::nullopt;
  }
  const StringRef scheme = rest.take_while(llvm::isAlpha);
  const StringRef after_scheme = rest.drop_front(scheme.size());
  if (listed("bearer basic token", scheme.lower()) && after_scheme.find_first_of(" \\\"'") == 0) {
    rest = after_scheme.ltrim(" \\");
  }
  return Value{rest, is_header};
}

// The value, if `name` is a secret's and is given one.
std::optional<Value> value_of(const Name& name, Masking masking) {
  StringRef after = name.after.ltrim(k_quoting);
  if (const size_t end = after.take_front(k_longest_parameters).find(")=");
      after.take_front() == "(" && end != npos) {
    after = after.drop_front(end + 1); // -DNAME(x)=VALUE
  }
  for (const char* type : {":STRING", ":INTERNAL", ":UNINITIALIZED"}) {
    after.consume_front(type); // CMake's -DNAME:TYPE=VALUE
  }
  StringRef rest = after.ltrim(k_blanks);
  const bool is_spaced = rest.size() < after.size();
  const bool assigns = rest.consume_front("=") || rest.consume_front(":=") ||
                       rest.consume_front("?=") || rest.consume_front("+=");
  if (!assigns && !is_spaced && rest.consume_front(":")) {
    return value_after_colon(name, rest, masking);
  }
  if (masking == Masking::certain || rest.empty() || rest.front() == '=') {
    return std::nullopt;
  }
  if (!assigns) {
    const bool is_defined = name.before.rtrim(k_blanks).take_back(6) == "define";
    const bool has_secret = is_spaced && (is_defined ? names_a_secret(name.text, masking)
                                                     : introduces_secret(name.text, rest));
    return has_secret ? std::optional(Value{rest}) : std::nullopt;
  }
  const bool is_quoted = rest.ltrim(k_blanks).find_first_of(k_quoting) == 0;
  // In "key = next();" a compiler echoes a source, whose names the reader needs.
  const bool may_be_code = is_spaced && !is_quoted && StringRef(name.text).upper() != name.text;
  if (!names_a_secret(name.text, may_be_code ? Masking::certain : masking)) {
    return std::nullopt;
  }
  return Value{is_spaced || is_quoted ? rest.ltrim(k_blanks) : rest};
}

// The quote that is open where the value of `name` starts, if one is.
char quote_around(const Name& name) {
  const StringRef near = name.before.take_back(k_reach);
  const size_t at = near.find_last_of("\"' \t\n");
  const bool is_closed = name.after.ltrim('\\').find_first_of("\"'") == 0;
  return at != npos && is_quote(near[at]) && !is_closed ? near[at] : '\0';
}

// A value as a shell would read it.
StringRef up_to_its_end(const Value& value, char outer_quote) {
  StringRef text = value.rest;
  if (outer_quote == 0 && !text.empty() && is_quote(text.front())) {
    outer_quote = text.front();
    text = text.drop_front();
  }
  char quote = outer_quote;
  size_t at = 0;
  for (; at < text.size() && text[at] != '\n' && text[at] != '\r'; ++at) {
    const char c = text[at];
    const bool ends_word = at + 1 == text.size() || StringRef(" \t\r\n,]}").contains(text[at + 1]);
    const bool closes_outer_quote = c == quote && quote == outer_quote && ends_word;
    if (c == '\\' && quote != '\'') {
      ++at;
    } else if (closes_outer_quote || (quote == 0 && !value.holds_spaces && k_blanks.contains(c))) {
      break;
    } else if (c == quote) {
      quote = 0;
    } else if (quote == 0 && is_quote(c)) {
      quote = c;
    }
  }
  return text.take_front(at);
}

// Words and names change between letters and digits, or to a capital, far less often than chance.
bool looks_random(StringRef text) {
  size_t changes = 0;
  for (size_t i = 1; i < text.size(); ++i) {
    const char a = text[i - 1];
    const char b = text[i];
    const bool changes_kind = llvm::isDigit(a) != llvm::isDigit(b) || (a >= 'a' && b < 'a');
    changes += llvm::isAlnum(a) && llvm::isAlnum(b) && changes_kind ? 1 : 0;
  }
  return 4 * changes >= text.size() || std::ranges::all_of(text, llvm::isHexDigit);
}

// What starts at or just after `name` and gives itself away by its shape; empty if nothing does.
StringRef secret_by_shape(const Name& name) {
  const auto starts_name = [&](std::string_view start) { return name.text.starts_with(start); };
  StringRef after = name.after;
  if (name.text.size() >= k_shortest_token && std::ranges::any_of(k_token_starts, starts_name)) {
    return StringRef(name.text.data(), name.text.size() + after.size()).take_while([](char c) {
      return is_name_character(c) || c == '.';
    });
  }
  if (name.text == "KEY-----" && name.before.take_back(40).contains("-----BEGIN")) {
    return after.take_front(after.find("-----END"));
  }
  if (after.consume_front(":")) { // "user:password@host", without a scheme
    const StringRef password = after.take_front(after.find_first_of("@:/ \t\r\n\"'"));
    const StringRef host = after.drop_front(password.size());
    const bool is_login = host.size() > 1 && host[0] == '@' && llvm::isAlpha(host[1]);
    return is_login && name.before.take_back() != ":" ? password : "";
  }
  if (!after.consume_front("=")) {
    return "";
  }
  const StringRef value = after.ltrim(k_quoting).take_while(
      [](char c) { return is_name_character(c) || c == '+' || c == '/'; });
  if (value.size() < k_shortest_token || !llvm::isAlnum(value.front()) || !looks_random(value)) {
    return "";
  }
  const Words parts = parts_of(name.text);
  return !parts.empty() && listed(k_public_last_parts, parts.back()) ? "" : value;
}

void find_by_names(StringRef text, TextKind kind, Masking masking, Views& found) {
  for (StringRef rest = text.drop_until(is_name_character); !rest.empty();
       rest = rest.drop_until(is_name_character)) {
    const Name name = {text.drop_back(rest.size()), rest.take_while(is_name_character),
                       rest.drop_while(is_name_character)};
    rest = name.after;
    StringRef secret;
    if (const std::optional<Value> value = value_of(name, masking)) {
      // The quotes stay, so that the text still reads as it did.
      secret = kind == TextKind::word ? value->rest : up_to_its_end(*value, quote_around(name));
      secret = secret.trim(k_quoting);
    }
    if (is_harmless_value(secret) && masking == Masking::possible) {
      secret = secret_by_shape(name);
    }
    if (!is_harmless_value(secret)) {
      found.emplace_back(secret);
      rest = text.drop_front(static_cast<size_t>(secret.end() - text.begin()));
    }
  }
}

} // namespace

bool names_a_secret(std::string_view name, Masking masking) {
  // A compiler's own options, such as -Rpass and -fdump-pass, have one dash.
  const bool is_compilers = name.starts_with('-') && !name.starts_with("--");
  const bool is_macro = name.starts_with("-D");
  const Words parts = parts_of(name.substr(is_macro ? 2 : 0));
  if (masking == Masking::none || parts.empty() || listed(k_harmless_last_parts, parts.back())) {
    return false;
  }
  const auto has_ending = [&](std::span<const std::string_view> endings) {
    return std::ranges::any_of(parts, [&](std::string_view part) {
      return std::ranges::any_of(endings, [&](auto ending) { return part.ends_with(ending); });
    });
  };
  if (is_compilers && !is_macro) {
    return has_ending(k_secret_endings) && !listed("-I -L -l", name.substr(0, 2));
  }
  if (has_ending(k_secret_endings) ||
      (parts.size() > 1 && listed(k_secret_last_parts, parts.back()))) {
    return true;
  }
  const auto is_doubtful = [](std::string_view part) {
    return listed(k_doubtful_parts, part) ||
           std::ranges::any_of(k_doubtful_words, [&](auto word) { return contains(part, word); });
  };
  return masking == Masking::possible && !listed("PWD OLDPWD", name) &&
         (has_ending(k_doubtful_endings) || std::ranges::any_of(parts, is_doubtful));
}

bool introduces_secret(std::string_view word, std::string_view next) {
  if (word == "-u" || word == "--user") { // of curl, and with no colon of a linker
    return contains(next.substr(0, next.find(' ')), ":");
  }
  const bool is_option = word.starts_with('-') && !word.starts_with("-D") &&
                         !word.starts_with("-U") && std::ranges::all_of(word, is_name_character);
  return word == "Bearer" || word == "bearer" ||
         (is_option && !next.starts_with('-') && names_a_secret(word, Masking::possible));
}

bool is_harmless_value(std::string_view value) {
  const bool is_small_number = value.size() < 4 && std::ranges::all_of(value, llvm::isDigit);
  const bool is_reference = value.starts_with("${") && value.find('}') == value.size() - 1;
  return is_small_number || is_reference || value.find_first_not_of('*') == npos ||
         (value.size() < 6 && listed("on off true false yes no", lower(value)));
}

std::vector<std::string_view> secrets_in(std::string_view text, TextKind kind, Masking masking) {
  Views found;
  if (masking == Masking::possible || (masking == Masking::certain && contains(text, ":"))) {
    find_in_urls(text, masking, found);
    find_by_names(text, kind, masking, found);
  }
  std::erase_if(found,
                [](std::string_view secret) { return secret.find_first_not_of('*') == npos; });
  return found;
}

} // namespace flagman
