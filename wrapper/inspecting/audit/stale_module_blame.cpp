// Whether an old module file is the cause of a failed compile.
#include "inspecting/audit/stale_modules.hpp"
#include "inspecting/ingest/recorded_build.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// Compilers put the name that an error is about in quotes or in brackets.
Words names_quoted_in(std::string_view error) {
  Words names;
  for (llvm::StringRef rest = error; !rest.empty();) {
    const size_t opening = std::min(rest.find_first_of("'\"["), rest.find("‘"));
    rest = rest.substr(opening).drop_until(is_word_character);
    const llvm::StringRef name = rest.take_while(is_word_character);
    if (!name.empty()) {
      names.push_back(lower(name));
    }
    rest = rest.substr(name.size() + 1);
  }
  return names;
}

Words names_in_module_file(const std::string& path) {
  std::string text = lower(read_module_file(path));
  std::ranges::replace_if(text, std::not_fn(is_word_character), ' ');
  return split(text, " ");
}

// Whether a failure is about a name that only the new file has, or about a call of one of the
// module's procedures.
bool is_about(const Diagnosis& diagnosis, const StaleModule& stale) {
  const ErrorLine& error = diagnosis.errors.front();
  const Words declared = names_in_fortran(read_file_or_empty(stale.source));
  const Words old_names = names_in_module_file(stale.file);
  const Words new_names = names_in_module_file(stale.new_file);
  const auto is_new = [&](const std::string& name) {
    return has(declared, name) && has(new_names, name) && !has(old_names, name);
  };
  if (std::ranges::any_of(names_quoted_in(error.text), is_new)) {
    return true;
  }
  // An error in the arguments need not name the procedure, but its line does.
  const std::string text = read_file_or_empty(absolute_path(diagnosis.directory, error.file));
  std::string_view rest = text;
  std::string_view line;
  for (size_t number = 0; number < error.line && !rest.empty(); ++number) {
    line = take_line(rest);
  }
  const Words called = names_in_fortran(line);
  const auto is_called = [&](const std::string& keyword, const std::string& name) {
    return listed("subroutine function interface", keyword) && name != "end" && has(called, name);
  };
  return contains(error.text, "argument") &&
         std::ranges::adjacent_find(declared, is_called) != declared.end();
}

std::string fix_for(const StaleModule& stale, const std::string& user) {
  if (stale.new_file.empty()) {
    return formatted("Have {} use the module that took the place of {}, and remove {}.", user,
                     stale.name, stale.file);
  }
  if (!stale.is_surely_own) {
    return formatted(
        "Put {} before {} on the search path. If {} is an old copy and no library's, remove it.",
        parent_path(stale.new_file), parent_path(stale.file), stale.file);
  }
  return formatted(
      "Remove {}, or take its directory off the search path, and compile the module's users again.",
      stale.file);
}

} // namespace

void StaleModules::blame(Diagnosis& diagnosis) {
  if (!m_input.records || m_input.is_of_elsewhere() ||
      std::ranges::none_of(diagnosis.command, is_fortran_source)) {
    return;
  }
  if (m_compiles.empty()) {
    // The audit has read the same records, and has said what was wrong with them.
    optional_of(m_input.records->read([&](Record& record) {
      take(record);
      return success();
    }));
  }
  for (const Compile& user : m_compiles) {
    const auto is_its_source = [&](const std::string& word) {
      return absolute_path(user.directory, word) == user.source;
    };
    if (!user.has_failed || user.directory != diagnosis.directory ||
        std::ranges::none_of(diagnosis.command, is_its_source)) {
      continue;
    }
    const Words quoted = names_quoted_in(diagnosis.errors.front().text);
    for (const StaleModule& stale : read_by(user, user.statements.used)) {
      const bool is_named = has(quoted, stale.name);
      const bool is_sure = is_named || user.statements.surely_used.contains(stale.name);
      const bool is_unreadable = is_named && diagnosis.advice.id == "module-incompatible";
      const bool is_cause = stale.new_file.empty()
                                ? is_named
                                : is_sure && (is_unreadable || is_about(diagnosis, stale));
      if (is_cause) {
        diagnosis.advice = {.id = std::string(stale.id()),
                            .why = stale.sentence(),
                            .fix = fix_for(stale, user.source),
                            .likely = !is_named};
        diagnosis.plainer.reset();
        diagnosis.look = Look::none;
        diagnosis.checked = {formatted("{} is the first {}.mod on the search path of {}.",
                                       stale.file, stale.name, user.source)};
        return;
      }
      if (is_sure && stale.is_surely_own) {
        diagnosis.checked.push_back(stale.sentence());
      }
    }
  }
}

} // namespace flagman
