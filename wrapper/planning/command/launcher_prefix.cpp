#include "planning/command/launcher_prefix.hpp"

#include "planning/command/quoting.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Whether `word` is a compiler's option whose value follows. Other programs have meanings of their
// own for most single letters, as in "srun -u gcc".
bool names_directory_next(std::string_view word) {
  const Spelling* spelling = find_spelling(word, Dialect::unknown);
  return spelling != nullptr && spelling->needs_next(word) &&
         (word.size() > 2 || listed("-B -D -I -J -L -U", word));
}

// How many words of an unknown program, such as "env A=1" or "time", stand before a known one.
size_t unknown_launcher_length(std::span<const std::string> words, const LauncherPrefix& prefix) {
  if (find_driver(words.front()) != nullptr || is_build_tool(words.front())) {
    return 0;
  }
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (listed("-c -o -E -x -ccbin", word)) {
      break; // these are a compiler's, and what follows may be their value
    }
    if (names_directory_next(word)) {
      ++i; // which may well be called gcc
      continue;
    }
    if ((!word.starts_with('-') && !contains(word, "=") &&
         (find_driver(word) != nullptr || is_cache_or_distributor(word) ||
          file_name(word) == "flagman")) ||
        (prefix.kokkos && word == prefix.kokkos->cxx_compiler)) {
      return i;
    }
  }
  return 0;
}

} // namespace

LauncherPrefix find_launcher_prefix(std::span<const std::string> words) {
  LauncherPrefix prefix;
  while (prefix.length + 1 < words.size()) {
    const std::span<const std::string> rest = words.subspan(prefix.length);
    const std::string_view name = file_name(rest[0]);
    const bool ends_options = name == "flagman" && rest.size() > 2 && rest[1] == "--";
    if (rest[1].starts_with('-') && !ends_options &&
        (name == "flagman" || is_cache_or_distributor(name))) {
      break; // "ccache --version" is a command of its own
    }
    if (name == "kokkos_launch_compiler" && rest.size() > 3) {
      prefix.kokkos = {rest[1], rest[2]};
      prefix.length += 3;
    } else if (name == "flagman") {
      prefix.length += ends_options ? 2 : 1;
    } else if (const size_t length =
                   is_cache_or_distributor(name) ? 1 : unknown_launcher_length(rest, prefix)) {
      append(prefix.chain, rest.first(length));
      append(prefix.behind_kokkos, rest.first(prefix.kokkos ? length : 0));
      prefix.length += length;
    } else {
      break;
    }
  }
  prefix.has_flagman = std::ranges::any_of(
      words.first(std::min(prefix.length + 1, words.size())), [](const std::string& word) {
        return file_name(word).starts_with("flagman") || contains(word, "/libexec/flagman/") ||
               contains(word, "/.flagman/bin/");
      });
  return prefix;
}

Words compiler_chosen_by(std::string_view word, const Driver* program) {
  const size_t equals = word.find('=');
  if (program == nullptr || !program->is_mpi_wrapper() || equals == std::string_view::npos ||
      !listed("-cc -cxx -CC -fc -f77 -f90", word.substr(0, equals))) {
    return {};
  }
  Words words = split_shell_words(word.substr(equals + 1));
  const size_t launchers = words.empty() ? 0 : find_launcher_prefix(words).length;
  words.erase(words.begin(), words.begin() + static_cast<ptrdiff_t>(launchers));
  return words;
}

} // namespace flagman
