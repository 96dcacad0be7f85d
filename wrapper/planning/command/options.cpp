#include "planning/command/options.hpp"

#include "planning/command/dialects.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"

namespace flagman {
namespace {

// Spellings that GCC or Clang reads too, but which Kokkos's script hands to nvcc.
constexpr std::string_view k_given_to_nvcc =
    "-G --verbose -time -lib -link -lto -ltoir -ldir -Xlinker";
// Spellings of nvcc that GCC reads otherwise: as -l and a library, or with no separate value.
constexpr std::string_view k_lookalikes =
    "-lib -link -lto -ltoir -ldir -std -frandom-seed -ftemplate-depth -ftemplate-backtrace-limit";

bool fits(const Spelling& spelling, std::string_view word) {
  if (!word.starts_with(spelling.text)) {
    return false;
  }
  if (word.size() == spelling.text.size()) {
    return true;
  }
  const char first = word[spelling.text.size()];
  switch (spelling.form) {
  case ValueForm::joined:
  case ValueForm::joined_and_next:
    return true;
  case ValueForm::joined_or_next:
    // nvcc's -t4 must not swallow another compiler's -traceback.
    return spelling.text != "-t" || first == '=' || (first >= '0' && first <= '9');
  case ValueForm::equals_or_next:
  case ValueForm::keyword_next:
    return first == '=';
  default:
    return false;
  }
}

bool takes_this_value(const Spelling& spelling, std::string_view word, std::string_view next) {
  if (spelling.option->values.empty()) {
    return true;
  }
  std::string_view value = word.substr(spelling.text.size());
  if (value.empty()) {
    value = next;
  } else if (spelling.form == ValueForm::equals_or_next) {
    value.remove_prefix(1);
  }
  // A rule's pattern may have no value or a glob, and then means the first row.
  return value.empty() || contains_any(value.substr(0, 1), "*?[") ||
         any_glob_matches(spelling.option->values, value);
}

bool reads_nvccs_spelling(const Spelling& spelling, Dialect dialect) {
  return drives_nvcc(dialect) ||
         (has(traits_of(dialect).foreign, &tables::k_nvcc) && !listed(k_lookalikes, spelling.text));
}

bool prefers_nvcc(std::string_view word, Dialect dialect) {
  const std::string_view name = word.substr(0, word.find('='));
  return dialect == Dialect::nvcc || (dialect == Dialect::wrapper && listed(k_given_to_nvcc, name));
}

// A spelling's "=" is not counted.
size_t length_of(const Spelling& spelling) {
  return spelling.text.size() - (spelling.text.back() == '=' ? 1 : 0);
}

} // namespace

const Option k_input = {.meaning = Meaning::input};
const Option k_unknown_option = {.meaning = Meaning::unknown};
const Option k_newer_nvcc_option = {.route = Route::nvcc};
const Option k_linker_option = {
    .spellings = "-Wl,*", .route = Route::link, .meaning = Meaning::linker_option};
const Option k_preprocessor_option = {.spellings = "-Wp,*", .repeat = Repeat::sequence};

std::string_view Option::name() const {
  return preferred_spelling(*this, false).text;
}

bool Spelling::needs_next(std::string_view word) const {
  const bool value_may_follow = form == ValueForm::joined_or_next ||
                                form == ValueForm::equals_or_next || form == ValueForm::next;
  return form == ValueForm::joined_and_next || (value_may_follow && word == text);
}

Spelling preferred_spelling(const Option& option, bool for_nvcc) {
  const bool nvcc = option.spellings.empty() || (for_nvcc && !option.nvcc.empty());
  std::string_view list = nvcc ? option.nvcc : option.spellings;
  return list.empty() ? Spelling{.form = ValueForm::joined}
                      : tables::take_spelling(list, option, nvcc);
}

const Spelling* find_spelling(std::string_view word, Dialect dialect, std::string_view next) {
  if (word.size() < 2 || word[0] != '-') {
    return nullptr;
  }
  const Spelling* best = nullptr;
  // The longest spelling wins, and the dialect settles a tie between nvcc's and another.
  const auto is_better = [&](const Spelling& spelling) {
    if (best == nullptr) {
      return true;
    }
    if (length_of(spelling) != length_of(*best)) {
      return length_of(spelling) > length_of(*best);
    }
    return spelling.nvcc != best->nvcc && spelling.nvcc == prefers_nvcc(word, dialect);
  };
  const size_t bucket = tables::bucket_of(word);
  for_each_table(dialect, [&](const tables::Table& table) {
    for (size_t i = table.starts[bucket]; i < table.starts[bucket + 1]; ++i) {
      const Spelling& spelling = table.spellings[i];
      if (fits(spelling, word) && is_better(spelling) && takes_this_value(spelling, word, next) &&
          (!spelling.nvcc || reads_nvccs_spelling(spelling, dialect))) {
        best = &spelling;
      }
    }
  });
  // Such a row only keeps a shorter spelling from claiming the word, as -o would claim -openmp.
  if (best != nullptr && best->option->meaning == Meaning::unknown) {
    return nullptr;
  }
  return best;
}

bool linker_option_takes_value(std::string_view name) {
  return listed("-rpath --rpath -rpath-link --rpath-link -soname --soname -h -R -z -T --script -u "
                "--undefined -e --entry -Map --defsym --version-script -version-script --wrap "
                "--dynamic-list --dynamic-linker -dynamic-linker --exclude-libs -L -l -m "
                "--dependency-file --library --library-path -o --output -y --trace-symbol "
                "-plugin --plugin -plugin-opt --retain-symbols-file --out-implib --hash-style "
                "--require-defined --export-dynamic-symbol -init -fini --Map",
                name);
}

bool may_be_newer_nvcc_option(std::string_view word) {
  if (word.size() < 3 || word[0] != '-' || any_glob_matches("-[DIL]* -O? -Wl,* -fPI[CE]", word)) {
    return false;
  }
  const Spelling* spelling = find_spelling(word, Dialect::wrapper);
  return spelling == nullptr || spelling->text.size() == 2;
}

bool is_nvcc_warning_kind(std::string_view kind) {
  return listed("all-warnings cross-execution-space-call default-stream-launch "
                "deprecated-declarations ext-lambda-captures-this missing-launch-bounds reorder",
                kind);
}

} // namespace flagman
