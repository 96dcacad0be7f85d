#include "planning/plan/request.hpp"

#include "planning/cmake/cmake.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Only Fortran and Intel's -xHost are too unlike GCC for a guess.
bool is_far_from_gcc(const std::string& word) {
  return is_fortran_source(word) || glob_matches("-x[A-Z]*", word);
}

bool is_vendors_option(const std::string& word) {
  const Spelling* spelling = find_spelling(word, Dialect::gcc);
  if (spelling != nullptr) {
    return spelling->nvcc || word.starts_with("-fp-model");
  }
  return word.size() > 1 && word[0] == '-' && !any_glob_matches("-[-fgmW]* -no* -pipe", word);
}

// A site's script may do anything when it is run, so it is asked only where its answer can matter.
bool is_worth_asking(const Driver* driver, std::span<const std::string> arguments,
                     const Facts& facts) {
  if (driver == nullptr) {
    // It may be no compiler at all.
    return std::ranges::any_of(arguments, is_far_from_gcc) &&
           (has(arguments, "-c") || has(arguments, "-o"));
  }
  const bool is_crays = !facts.variable("PE_ENV").empty();
  return driver->language == Language::fortran || is_crays ||
         std::ranges::any_of(arguments, is_vendors_option);
}

// config.guess compiles dummy.c in a directory of its own, from outside and into that directory.
// The name alone would not do, since a project's cgsolver/ fits cgXXXXXX too.
bool is_guess_at_system(std::string_view directory, std::string_view temporary_directory,
                        const CommandSummary& summary) {
  if (summary.sources.size() != 1 || file_name(summary.sources.front().path) != "dummy.c") {
    return false;
  }
  const std::string source = absolute_path(directory, summary.sources.front().path);
  const std::string_view place = parent_path(source);
  const std::string above =
      absolute_path(directory, temporary_directory.empty() ? "/tmp" : temporary_directory);
  // Without mktemp it names the directory after its process, as old releases always do.
  return any_glob_matches("cg?????? cg[0-9]*-[0-9]* cg-[0-9]* config-guess-[0-9]*",
                          file_name(place)) &&
         parent_path(place) == above && !lies_in(place, directory) &&
         (summary.output.empty() || lies_in(place, absolute_path(directory, summary.output)));
}

} // namespace

Dialect dialect_of(std::span<const std::string> words, Facts& facts) {
  std::string program = words.front();
  const std::span<const std::string> arguments = words.subspan(1);
  const Driver* wrapper = find_driver(program);
  for (const std::string& word : arguments) {
    if (const Words chosen = compiler_chosen_by(word, wrapper); !chosen.empty()) {
      program = chosen.front();
    }
  }
  const auto is_option = [](const std::string& word) { return word.starts_with('-'); };
  if (std::ranges::all_of(arguments, is_option) || is_build_tool(program)) {
    return facts.dialect_of(program);
  }
  const Driver* driver = find_driver(program);
  const bool may_be_any = driver == nullptr || driver->family == Family::unknown;
  if (may_be_any && is_worth_asking(driver, arguments, facts)) {
    return facts.probe_dialect(program);
  }
  if (driver != nullptr && !drives_nvcc(facts.dialect_of(program))) {
    facts.compiler_if_harmless(program);
  }
  return facts.dialect_of(program);
}

Command parse_for_nvcc(const Words& words, Dialect dialect, const std::string& nvcc, Facts& facts) {
  const bool may_be_newer = std::ranges::any_of(words, may_be_newer_nvcc_option);
  return Command::parse(words, dialect, may_be_newer ? facts.newer_nvcc_options(nvcc) : "");
}

Command parse_request(const CompileRequest& request, Facts& facts) {
  const Words& words = request.words;
  const Dialect dialect = dialect_of(words, facts);
  Command command = dialect == Dialect::nvcc && file_name(words.front()) == "nvcc"
                        ? parse_for_nvcc(words, dialect, words.front(), facts)
                        : Command::parse(words, dialect);
  if (!request.redirected_to.empty()) {
    command.redirected_to = command.keep(request.redirected_to);
  }
  return command;
}

bool is_build_step(const CompileRequest& request, const Command& command,
                   const CommandSummary& summary) {
  return is_compiler_command(command, summary) ||
         (request.is_compiler && summary.stage != Stage::query);
}

bool is_configure_check(std::string_view directory, const Command& command,
                        const CommandSummary& summary, std::string_view temporary_directory) {
  const auto is_probe = [](std::string_view path) {
    return any_glob_matches("conftest conftest.* libconftest.* cmTC_*", file_name(path)) ||
           contains(path, "meson-private/") || contains(path, "/cmTC_") ||
           path.ends_with("compile_tests/compiles_cuda.cu");
  };
  // nvcc tries its host compiler out before it sets the variables that give it away.
  const bool is_nvccs_probe = summary.only_preprocesses() &&
                              file_name(command.value_of(Meaning::input)).starts_with("tmpxft_");
  return is_nvccs_probe || is_cmake_scratch(directory) || contains(directory, "/meson-private") ||
         is_probe(summary.output) || is_probe(command.value_of(Meaning::input)) ||
         std::ranges::any_of(summary.sources, is_probe, &Source::path) ||
         is_guess_at_system(directory, temporary_directory, summary);
}

} // namespace flagman
