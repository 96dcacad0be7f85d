#include "command/front.hpp"

#include "command/drivers.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// How many words of an unknown program, such as "env A=1" or "time", stand before a known one.
size_t unknown_launcher_length(std::span<const std::string> words, const Front& front) {
  if (find_driver(words.front()) != nullptr || is_build_tool(words.front())) {
    return 0;
  }
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (listed("-c -o -E -x -ccbin", word)) {
      break; // these are a compiler's, and what follows may be their value
    }
    if ((!word.starts_with('-') && !contains(word, "=") &&
         (find_driver(word) != nullptr || is_cache_or_distributor(word) ||
          file_name(word) == "flagman")) ||
        (front.kokkos && word == front.kokkos->cxx_compiler)) {
      return i;
    }
  }
  return 0;
}

} // namespace

Front find_front(std::span<const std::string> words) {
  Front front;
  while (front.length + 1 < words.size()) {
    const std::span<const std::string> rest = words.subspan(front.length);
    const std::string_view name = file_name(rest[0]);
    const bool ends_options = name == "flagman" && rest.size() > 2 && rest[1] == "--";
    if (rest[1].starts_with('-') && !ends_options &&
        (name == "flagman" || is_cache_or_distributor(name))) {
      break; // "ccache --version" is a command of its own
    }
    if (name == "kokkos_launch_compiler" && rest.size() > 3) {
      front.kokkos = {rest[1], rest[2]};
      front.length += 3;
    } else if (name == "flagman") {
      front.length += ends_options ? 2 : 1;
    } else if (const size_t length =
                   is_cache_or_distributor(name) ? 1 : unknown_launcher_length(rest, front)) {
      append(front.chain, rest.first(length));
      append(front.behind_kokkos, rest.first(front.kokkos ? length : 0));
      front.length += length;
    } else {
      break;
    }
  }
  front.has_flagman = std::ranges::any_of(
      words.first(std::min(front.length + 1, words.size())), [](const std::string& word) {
        return file_name(word).starts_with("flagman") || contains(word, "/libexec/flagman/") ||
               contains(word, "/.flagman/bin/");
      });
  return front;
}

} // namespace flagman
