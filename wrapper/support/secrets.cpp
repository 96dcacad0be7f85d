#include "support/secrets.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include <unistd.h>

namespace flagman {
namespace {

constexpr size_t npos = std::string_view::npos;
// A shorter value would also be found inside harmless words.
constexpr size_t k_shortest_distinct = 6;
// So would a plain word, such as the value of -DSORT_KEY=double.
constexpr size_t k_shortest_distinct_word = 10;
// A value that is not distinct is masked where it stands alone, if it surely is a secret.
constexpr size_t k_shortest_remembered = 4;
// This bounds the time that each piece of text takes.
constexpr size_t k_most_guesses = 256;
// Shells, nvcc and compilers split or escape a value at these, so it may show only in pieces.
constexpr std::string_view k_breaking_characters = ",;\"'\\$` \t\r\n";

struct Memory {
  Masking output = Masking::certain;
  std::map<std::string, Masking, std::less<>> values; // each with the least masking that hides it
  std::unordered_set<uint64_t> seen_words;
  bool knows_environment = false;
};

Memory& memory() {
  static Memory instance;
  return instance;
}

bool is_distinct(std::string_view value) {
  const bool is_word = std::ranges::all_of(value, llvm::isAlpha);
  return value.size() >= (is_word ? k_shortest_distinct_word : k_shortest_distinct);
}

void remember_whole(std::string_view value, Masking masking) {
  auto& values = memory().values;
  if (is_harmless_value(value) || holds_mask(value)) {
    return;
  }
  if (masking == Masking::certain && value.size() >= k_shortest_remembered) {
    values[std::string(value)] = masking;
  } else if (is_distinct(value) && values.size() < k_most_guesses) {
    values.emplace(value, masking);
  }
}

// A makefile may have put any of these in a command, under another name.
Words shell_secrets(llvm::function_ref<bool(std::string_view value)> is_wanted) {
  Words values;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto [name, value] = llvm::StringRef(*entry).split('=');
    if (is_wanted(value) && names_a_secret(name, Masking::certain)) {
      values.push_back(value.str());
    }
  }
  return values;
}

void learn_environment() {
  if (!std::exchange(memory().knows_environment, true)) {
    for (const std::string& value : shell_secrets(is_distinct)) {
      remember_secret(value, Masking::possible);
    }
  }
}

void find_remembered(std::string_view text, Masking masking, std::vector<std::string_view>& found) {
  const auto is_in_a_name = [&](size_t at) {
    return at < text.size() && (llvm::isAlnum(text[at]) || has(std::string_view("/._-"), text[at]));
  };
  for (const auto& [value, least] : memory().values) {
    for (size_t at = masking < least ? npos : text.find(value); at != npos;
         at = text.find(value, at + value.size())) {
      if (is_distinct(value) || (!is_in_a_name(at - 1) && !is_in_a_name(at + value.size()))) {
        found.push_back(text.substr(at, value.size()));
      }
    }
  }
}

std::string with_masks(std::string_view text, std::vector<std::string_view> secrets) {
  std::ranges::sort(secrets, {}, [](std::string_view secret) { return secret.begin(); });
  std::string result;
  size_t done = 0;
  for (const std::string_view secret : secrets) {
    const auto begin = static_cast<size_t>(secret.begin() - text.begin());
    if (begin >= done) {
      result.append(text.substr(done, begin - done)).append(k_mask);
    }
    done = std::max(done, begin + secret.size());
  }
  return result.append(text.substr(done));
}

std::string mask(std::string_view text, TextKind kind, Masking masking) {
  if (masking == Masking::possible) {
    learn_environment();
  }
  // A mask may change how its surroundings read. Each round leaves less that is not a mask.
  for (std::string result(text);;) {
    std::vector<std::string_view> secrets = secrets_in(result, kind, masking);
    for (const std::string_view secret : secrets) {
      remember_secret(secret, Masking::possible);
    }
    find_remembered(result, masking, secrets);
    if (secrets.empty()) {
      return result;
    }
    result = with_masks(result, std::move(secrets));
  }
}

} // namespace

Masking output_masking() {
  return memory().output;
}

void set_output_masking(Masking masking) {
  memory().output = masking;
}

std::string masked(std::string_view text, Masking masking) {
  return mask(text, TextKind::lines, masking);
}

Words masked(std::span<const std::string> words, Masking masking) {
  Words result;
  std::string_view previous;
  for (const std::string& word : words) {
    result.push_back(masked_word(word, previous, masking));
    previous = word;
  }
  return result;
}

std::string masked_word(std::string_view word, std::string_view previous, Masking masking) {
  if (masking == Masking::possible && introduces_secret(previous, word) &&
      !is_harmless_value(word)) {
    remember_secret(word, masking);
    return std::string(k_mask);
  }
  return mask(word, TextKind::word, masking);
}

void remember_secret(std::string_view value, Masking masking) {
  remember_whole(value, masking);
  // A value that was taken to the end of its word may hold other options, and paths.
  for (const std::string& piece : split(value, k_breaking_characters)) {
    const bool is_other_word = piece.starts_with('-') || piece.starts_with('/');
    if (is_distinct(piece) && (masking == Masking::certain || !is_other_word)) {
      remember_whole(piece, masking);
    }
  }
}

// A build repeats the same few words, so each is looked at once.
void learn_secrets(std::span<const std::string> words) {
  std::string_view previous;
  for (const std::string& word : words) {
    const bool may_hold_value = contains(word, "=") || contains(word, ":");
    if (previous.starts_with("--") ||
        (may_hold_value && memory().seen_words.insert(hash_of(word)).second)) {
      masked_word(word, previous, Masking::possible);
    }
    previous = word;
  }
}

Words shell_secrets_in(std::span<const std::string> words) {
  const std::string text = join(words, " ");
  return shell_secrets(
      [&](std::string_view value) { return contains(text, value) && is_distinct(value); });
}

void forget_secrets() {
  memory() = {};
}

} // namespace flagman
