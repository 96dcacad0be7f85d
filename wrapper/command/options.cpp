#include "command/options.hpp"

#include "command/option_table.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Removes the first spelling from `list`.
constexpr Spelling take_spelling(std::string_view& list, const Option& option, bool nvcc) {
  size_t length = 0;
  while (length < list.size() && list[length] != ' ') {
    ++length;
  }
  Spelling spelling = {list.substr(0, length), ValueForm::none, nvcc, &option};
  list.remove_prefix(std::min(length + 1, list.size()));
  const char mark = spelling.text.back();
  const bool marked = mark == '*' || mark == '+' || mark == '=' || mark == '>';
  if (marked && !spelling.text.ends_with("++")) {
    spelling.form = static_cast<ValueForm>(mark);
    spelling.text.remove_suffix(1);
  }
  return spelling;
}

template <typename Visit>
constexpr void for_each_spelling(const Visit& visit) {
  for (const Option& option : table::k_options) {
    for (std::string_view list = option.gcc; !list.empty();) {
      visit(take_spelling(list, option, false));
    }
    for (std::string_view list = option.nvcc; !list.empty();) {
      visit(take_spelling(list, option, true));
    }
  }
}

// Words are looked up by their first letter, with short and long options apart.
constexpr size_t k_buckets = 512;
constexpr size_t bucket_of(std::string_view word) {
  const bool is_long = word.size() > 2 && word[1] == '-';
  return is_long ? 256 + static_cast<unsigned char>(word[2]) : static_cast<unsigned char>(word[1]);
}

// Bucket b is k_spellings[k_starts[b]] up to k_spellings[k_starts[b + 1]]. The compiler builds
// both, so that a launch does not have to.
constexpr auto k_starts = [] {
  std::array<uint16_t, k_buckets + 1> starts{};
  for_each_spelling([&](const Spelling& spelling) { ++starts[bucket_of(spelling.text) + 1]; });
  for (size_t bucket = 1; bucket < starts.size(); ++bucket) {
    starts[bucket] += starts[bucket - 1];
  }
  return starts;
}();

constexpr auto k_spellings = [] {
  std::array<Spelling, k_starts.back()> spellings{};
  auto next = k_starts;
  for_each_spelling(
      [&](const Spelling& spelling) { spellings[next[bucket_of(spelling.text)]++] = spelling; });
  return spellings;
}();

bool fits(const Spelling& spelling, std::string_view word) {
  if (!word.starts_with(spelling.text)) {
    return false;
  }
  if (word.size() == spelling.text.size() || spelling.form == ValueForm::joined) {
    return true;
  }
  if (spelling.form == ValueForm::joined_or_next) {
    // nvcc's -t4 must not swallow another compiler's -traceback.
    const char first = word[spelling.text.size()];
    return spelling.text != "-t" || first == '=' || (first >= '0' && first <= '9');
  }
  return spelling.form == ValueForm::equals_or_next && word[spelling.text.size()] == '=';
}

bool prefers_nvcc(std::string_view word, Dialect dialect) {
  const std::string_view name = word.substr(0, word.find('='));
  return dialect == Dialect::nvcc ||
         (dialect == Dialect::wrapper && listed(table::k_given_to_nvcc, name));
}

} // namespace

const Option k_input = {.meaning = Meaning::input};
const Option k_unknown_option = {.meaning = Meaning::unknown};
const Option k_linker_option = {
    .gcc = "-Wl,*", .route = Route::link, .meaning = Meaning::linker_option};

std::string_view Option::name() const {
  return preferred_spelling(*this, false).text;
}

std::span<const Option> option_table() {
  return table::k_options;
}

Spelling preferred_spelling(const Option& option, bool for_nvcc) {
  const bool nvcc = option.gcc.empty() || (for_nvcc && !option.nvcc.empty());
  std::string_view list = nvcc ? option.nvcc : option.gcc;
  return list.empty() ? Spelling{.form = ValueForm::joined} : take_spelling(list, option, nvcc);
}

const Spelling* find_spelling(std::string_view word, Dialect dialect) {
  if (word.size() < 2 || word[0] != '-') {
    return nullptr;
  }
  // The longest spelling wins, and the dialect settles a tie. A spelling's "=" is not counted.
  const auto length = [](const Spelling& s) {
    return s.text.size() - (s.text.back() == '=' ? 1 : 0);
  };
  const Spelling* best = nullptr;
  const size_t bucket = bucket_of(word);
  for (size_t i = k_starts[bucket]; i < k_starts[bucket + 1]; ++i) {
    const Spelling& spelling = k_spellings[i];
    if (!fits(spelling, word) || (dialect == Dialect::gcc && word[1] == 'l' &&
                                  listed(table::k_library_lookalikes, spelling.text))) {
      continue;
    }
    if (best == nullptr || length(spelling) > length(*best) ||
        (length(spelling) == length(*best) && spelling.nvcc != best->nvcc &&
         spelling.nvcc == prefers_nvcc(word, dialect))) {
      best = &spelling;
    }
  }
  return best;
}

bool linker_option_takes_value(std::string_view name) {
  return listed("-rpath --rpath -rpath-link --rpath-link -soname --soname -h -R -z -T --script -u "
                "--undefined -e --entry -Map --defsym --version-script -version-script --wrap "
                "--dynamic-list --dynamic-linker -dynamic-linker --exclude-libs -L -l -m "
                "--dependency-file",
                name);
}

bool is_nvcc_warning_kind(std::string_view kind) {
  return listed("all-warnings cross-execution-space-call default-stream-launch "
                "deprecated-declarations ext-lambda-captures-this missing-launch-bounds reorder",
                kind);
}

} // namespace flagman
