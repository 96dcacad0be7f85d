#include "inspecting/cure/objections.hpp"

#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

struct Objection {
  std::string_view options; // globs over the remedy's first word
  std::string_view line;    // an expression, for a line of the source
  std::string_view reason;
};

constexpr auto k_objections = std::to_array<Objection>({
    {"-D_GNU_SOURCE", R"(\b(basename|strerror_r)\b)",
     "it changes what basename and strerror_r return"},
    {"-include", R"(^\s*#\s*define\s+_[A-Z_]+_(SOURCE|BITS)\b)",
     "the header would come before the macro with which the source chooses its features"},
    {"-ffixed-line-length-* -extend-source", R"(^[^cC*!].{71}[A-Z0-9 ]{0,6}\d\d\s*$)",
     "the card numbers from column 73 on would become code"},
    {"-cpp -fpp", R"(^[^#].*(\\\s*$|/\*))",
     "the preprocessor would take a backslash or a /* in the Fortran for its own"},
    {"-fopenmp", R"((#\s*pragma\s+|[!cC*]\$)(omp|OMP)\b)",
     "its directives were compiled without OpenMP, so turn that on in the project's build"},
});

// Warnings, reports and tuning. Without -r8, -convert or -openmp a program is another program.
constexpr std::string_view k_dispensable =
    "-W[a-km-oq-z]* -Wall -Wl[a-z]* -Wp[a-z]* -wd[0-9]* -w[0-9] -O* -fast -x[A-Z]* -ax[A-Z]* -ip "
    "-ipo -tpp* -m[3-6]86 -mpentium* -mcpu=* -mtune=* -fforce-* -fstrength-reduce -funroll* "
    "-unroll* -finline* -ftree-* -fschedule* -traceback -diag-* -qopt-* -opt-* -vec-report* "
    "-Minfo* "
    "-static-intel -shared-intel -fno-globals -fallow-* -fcolor-diagnostics -fdiagnostics-*";

constexpr std::string_view k_allow_undeclared =
    "-Wno-error=implicit-function-declaration -std=gnu89 -fpermissive";

// Without comments, literals and directives.
std::string code_of(const std::string& path) {
  static const Regex noise(
      R"(/\*([^*]|\*+[^*/])*\*+/|//[^\n]*|"(\\.|[^"\n\x5c])*"|'(\\.|[^'\n])'|#[^\n]*)",
      Regex::LetterCase::matters);
  return noise.replaced_in(read_file_or_empty(path), " ");
}

// What stands between each mention of a function and the end of the statement before it.
struct Mentions {
  Words in_functions;
  Words outside; // the types of its declarations

  Mentions(std::string_view code, std::string_view name) {
    int depth = 0;
    size_t statement = 0;
    for (size_t at = 0; at < code.size(); ++at) {
      depth += (code[at] == '{' ? 1 : 0) - (code[at] == '}' ? 1 : 0);
      if (contains(";{}", code.substr(at, 1))) {
        statement = at + 1;
      } else if (code.substr(at).starts_with(name) &&
                 (at == 0 || !is_word_character(code[at - 1])) &&
                 trim(code.substr(at + name.size(), 40)).starts_with('(')) {
        (depth > 0 ? in_functions : outside)
            .emplace_back(trim(code.substr(statement, at - statement)));
      }
    }
  }
};

// A compiler takes an undeclared function to return an int, and garbles any other result.
bool may_return_no_int(const std::string& name, const Words& sources, const Words& project) {
  const auto drops_result = [](const std::string& before) {
    // What goes into such a variable is a status, and so an int.
    const bool is_status =
        listed("ierr= err= ierror= rc= status= info=", replace_all(before, " ", ""));
    return before.empty() || before == "else" || is_status ||
           (any_glob_matches("if*) else?if*) for*) while*)", before) &&
            std::ranges::count(before, '(') == std::ranges::count(before, ')'));
  };
  const auto drops_all_results = [&](const std::string& source) {
    return std::ranges::all_of(Mentions(code_of(source), name).in_functions, drops_result);
  };
  if (std::ranges::all_of(sources, drops_all_results)) {
    return false;
  }
  const auto is_of_int = [](const std::string& word) {
    return listed("static extern inline int unsigned signed void", word);
  };
  for (const std::string& path : project) {
    if (extension(path) == ".c" && has_word(read_file_or_empty(path), name)) {
      if (const Words types = Mentions(code_of(path), name).outside; !types.empty()) {
        return !std::ranges::all_of(split(types.back(), " \t\r\n"), is_of_int);
      }
    }
  }
  return true;
}

} // namespace

bool has_word(std::string_view text, std::string_view word) {
  for (size_t at = text.find(word); !word.empty() && at != std::string_view::npos;
       at = text.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || !is_word_character(text[at - 1])) &&
        (end == text.size() || !is_word_character(text[end]))) {
      return true;
    }
  }
  return false;
}

std::string objection_to(const Remedy& remedy, const Words& sources, std::string_view printed,
                         const Words& project) {
  if (remedy.add.empty()) {
    const auto is_dispensable = [](const auto& word) {
      return any_glob_matches(k_dispensable, word);
    };
    return std::ranges::all_of(remedy.remove, is_dispensable)
               ? ""
               : "the program may then compute something else; use this compiler's own option";
  }
  for (const Objection& objection : k_objections) {
    if (!any_glob_matches(objection.options, remedy.add.front()) || !remedy.remove.empty()) {
      continue;
    }
    const Regex line(objection.line, Regex::LetterCase::matters);
    for (const std::string& source : sources) {
      if (std::ranges::any_of(split(read_file_or_empty(source), "\r\n"),
                              [&](const std::string& text) { return line.occurs_in(text); })) {
        return formatted("in {} {}", file_name(source), objection.reason);
      }
    }
  }
  if (!listed(k_allow_undeclared, remedy.add.front())) {
    return "";
  }
  const Regex undeclared(R"((implicit declaration of|call to undeclared) function \W+(?<name>\w+))",
                         Regex::LetterCase::matters);
  for (const std::string& line : split(without_colours(printed), "\n")) {
    const std::string name = undeclared.captures_in(line).value_or(Variables{})["name"];
    if (!name.empty() && may_return_no_int(name, sources, project)) {
      return formatted(
          "the result of {} would be garbled unless it is an int; declare that function", name);
    }
  }
  return "";
}

} // namespace flagman
