#include "command/parser.hpp"

#include "command/quoting.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>

namespace flagman {
namespace {

using Views = std::vector<std::string_view>;

// Other vendors' spellings that Kokkos's script accepts: PGI's and XL's.
struct Alias {
  std::string_view word;
  std::string_view meaning;
};
constexpr auto k_wrapper_aliases = std::to_array<Alias>({
    {"--c++11", "-std=c++11"},
    {"--c++14", "-std=c++14"},
    {"--c++17", "-std=c++17"},
    {"--c++20", "-std=c++20"},
    {"-A", "-pedantic"},
    {"-+", "-xc++"},
});

const Option* option_spelled(std::string_view word) {
  return find_spelling(word, Dialect::gcc)->option;
}

class Parser {
public:
  Parser(Command& command, std::span<const std::string_view> words, Dialect dialect)
      : m_command(command), m_words(words), m_dialect(dialect) {}

  std::vector<Argument> parse() && {
    m_result.reserve(m_words.size());
    while (m_next < m_words.size()) {
      const size_t first_word = m_next;
      const size_t first_argument = m_result.size();
      read_argument();
      if (m_result.size() == first_argument) {
        // An empty list, such as -Xcompiler=, means nothing but has to keep its place.
        m_result.push_back({.option = option_spelled("-Xcompiler"), .value = ""});
      }
      for (Argument& argument : std::span(m_result).subspan(first_argument)) {
        argument.origin = {static_cast<uint32_t>(first_word),
                           static_cast<uint32_t>(m_next - first_word),
                           static_cast<uint32_t>(m_result.size() - first_argument)};
      }
    }
    return std::move(m_result);
  }

private:
  std::string_view upcoming() const { return m_next < m_words.size() ? m_words[m_next] : ""; }

  // A word in the spelling that the table has for it.
  std::string_view standard_form(std::string_view word) const {
    if (m_dialect == Dialect::wrapper) {
      const auto* alias = std::ranges::find(k_wrapper_aliases, word, &Alias::word);
      if (alias != k_wrapper_aliases.end()) {
        return alias->meaning;
      }
    }
    const bool is_macro = word.starts_with("-Wp,-D") || word.starts_with("-Wp,-U");
    return is_macro && !contains(word.substr(4), ",") ? word.substr(4) : word;
  }

  const Spelling* spelling_of(std::string_view word) const {
    // Only the value tells nvcc's "-Werror KIND" from GCC's bare "-Werror".
    if (word == "-Werror") {
      const bool has_kind = is_nvcc_warning_kind(upcoming().substr(0, upcoming().find(',')));
      return has_kind ? find_spelling("--Werror", Dialect::nvcc)
                      : find_spelling(word, Dialect::gcc);
    }
    // The same goes for nvcc's "-t 4" and the linker's "-t".
    if (word == "-t" && m_dialect == Dialect::wrapper && !upcoming().empty() &&
        upcoming().find_first_not_of("0123456789") == std::string_view::npos) {
      return find_spelling(word, Dialect::nvcc);
    }
    return find_spelling(word, m_dialect);
  }

  // Reads the next option or input as it stands, without looking into its value.
  Argument take() {
    const std::string_view word = standard_form(m_words[m_next++]);
    const Spelling* spelling = spelling_of(word);
    if (spelling == nullptr) {
      const bool is_option = word.size() > 1 && word[0] == '-';
      return {.option = is_option ? &k_unknown_option : &k_input, .value = word, .word = word};
    }
    Argument argument = {
        .option = spelling->option, .value = word.substr(spelling->text.size()), .word = word};
    if (spelling->form == ValueForm::none || spelling->form == ValueForm::joined) {
      // nothing more to read
    } else if (!argument.value.empty()) {
      const bool has_sign = spelling->form == ValueForm::equals_or_next ||
                            (spelling->nvcc && argument.value.starts_with('='));
      argument.value.remove_prefix(has_sign ? 1 : 0);
    } else if (m_next < m_words.size()) {
      argument.next_word = argument.value = m_words[m_next++];
    } else {
      m_command.incomplete = true;
    }
    if (spelling->nvcc && !argument.option->gcc.empty()) {
      forget_spelling(argument);
    }
    return argument;
  }

  static void forget_spelling(Argument& argument) {
    argument.word = {};
    argument.next_word.reset();
  }

  void read_argument() {
    // libtool writes "-Xcompiler -o FILE".
    if (m_dialect == Dialect::wrapper && upcoming() == "-Xcompiler" &&
        m_next + 1 < m_words.size() && m_words[m_next + 1] == "-o") {
      ++m_next;
    }
    const Argument argument = take();
    switch (argument.meaning()) {
    case Meaning::for_host:
    case Meaning::for_linker:
      read_carried(argument);
      break;
    case Meaning::warning_as_error:
      read_warning_kinds(argument);
      break;
    case Meaning::define:
    case Meaning::undefine:
    case Meaning::include_directory:
    case Meaning::forced_include:
    case Meaning::library:
    case Meaning::library_directory:
      read_list(argument);
      break;
    default:
      m_result.push_back(argument);
    }
  }

  // nvcc takes -DA,B for two macros.
  void read_list(Argument argument) {
    if (m_dialect != Dialect::nvcc || argument.option->nvcc.empty() ||
        !contains_any(argument.value, ",\\\"")) {
      m_result.push_back(argument);
      return;
    }
    const bool is_macro =
        argument.meaning() == Meaning::define || argument.meaning() == Meaning::undefine;
    for (const std::string& item : split_nvcc_list(argument.value)) {
      argument.value =
          m_command.keep(is_macro ? unquote_nvcc_macro(item) : replace_all(item, "\"", ""));
      m_result.push_back(argument);
    }
  }

  // In -Werror=A,B each kind is either nvcc's or the host compiler's.
  void read_warning_kinds(const Argument& argument) {
    if (m_dialect == Dialect::gcc && argument.option->route == Route::host) {
      m_result.push_back(argument);
      return;
    }
    for (std::string& kind : split(argument.value, ",")) {
      const bool for_nvcc = is_nvcc_warning_kind(kind) || argument.word.starts_with("--");
      m_result.push_back({.option = option_spelled(for_nvcc ? "--Werror" : "-Werror="),
                          .value = m_command.keep(std::move(kind))});
    }
  }

  // The words that the host compiler or the linker gets from one carrying option.
  void unpack(const Argument& carrier, Views& inner) {
    const std::string_view value = carrier.value;
    if (carrier.meaning() == Meaning::for_host ||
        (m_dialect == Dialect::nvcc && !carrier.word.starts_with("-Wl,"))) {
      for (std::string& word : split_shell_words(join(split_nvcc_list(value), " "))) {
        inner.push_back(m_command.keep(std::move(word)));
      }
      return;
    }
    // Through Kokkos's script "-Xlinker -rpath,DIR" is two words, but a path stays one.
    const bool is_list = carrier.word.starts_with("-Wl,") ||
                         (m_dialect == Dialect::wrapper && value.starts_with('-') &&
                          value.find(',') < value.find_first_of("=/"));
    llvm::SmallVector<llvm::StringRef, 4> pieces;
    llvm::StringRef(value).split(pieces, ',', is_list ? -1 : 0);
    append(inner, pieces);
  }

  // An option and its value can arrive in separate carriers: -Wl,-rpath -Wl,DIR.
  void read_carried(const Argument& carrier) {
    const bool for_host = carrier.meaning() == Meaning::for_host;
    Views inner;
    unpack(carrier, inner);
    const Spelling* following = find_spelling(upcoming(), m_dialect);
    if (!inner.empty() && following != nullptr && following->option->meaning == carrier.meaning() &&
        (for_host ? awaits_value(inner.back()) : linker_option_takes_value(inner.back()))) {
      unpack(take(), inner);
    }
    if (for_host) {
      read_host_words(inner);
    } else {
      read_linker_words(inner, carrier.word.starts_with("-Wl,"));
    }
  }

  static bool awaits_value(std::string_view word) {
    const Spelling* spelling = find_spelling(word, Dialect::gcc);
    return spelling != nullptr && spelling->text == word && spelling->form != ValueForm::none &&
           spelling->form != ValueForm::joined;
  }

  void read_host_words(const Views& inner) {
    Parser host(m_command, inner, Dialect::gcc);
    host.m_depth = m_depth + 1;
    if (host.m_depth > k_max_depth) {
      return;
    }
    for (Argument& argument : std::move(host).parse()) {
      argument.for_host = true;
      m_result.push_back(argument);
    }
  }

  void read_linker_words(const Views& inner, bool through_wl) {
    for (size_t i = 0; i < inner.size(); ++i) {
      Argument argument = {.option = &k_linker_option,
                           .value = inner[i],
                           .word = inner[i],
                           .through_wl = through_wl};
      if (linker_option_takes_value(inner[i]) && i + 1 < inner.size()) {
        argument.next_word = inner[++i];
        argument.value = m_command.keep(formatted("{}={}", argument.word, inner[i]));
      }
      m_result.push_back(argument);
    }
  }

  // -Xcompiler within -Xcompiler means nothing to any compiler, so there is no need to follow far.
  static constexpr int k_max_depth = 4;

  Command& m_command;
  std::span<const std::string_view> m_words;
  Dialect m_dialect;
  int m_depth = 0;
  size_t m_next = 0;
  std::vector<Argument> m_result;
};

} // namespace

std::vector<Argument> parse_arguments(Command& command, std::span<const std::string_view> words,
                                      Dialect dialect) {
  return Parser(command, words, dialect).parse();
}

} // namespace flagman
