// Who defines a symbol that a link or a program lacks, under its own name or under a near one.
#include "inspecting/diagnose/search.hpp"
#include "inspecting/diagnose/spack_cures.hpp"
#include "planning/toolchain/elf.hpp"
#include "support/paths.hpp"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>

namespace flagman {
namespace {

// Demanglers differ in where they put spaces.
std::string without_spaces(std::string_view text) {
  return replace_all(text, " ", "");
}

// What is left of a name whichever compiler or language has spelled it. "solver::step" stands for
// solver::step(int), gfortran's __solver_MOD_step and Intel's solver_mp_step_.
std::string stem_of(std::string_view demangled) {
  const std::string_view name = demangled.substr(0, demangled.find_first_of("(["));
  std::string stem = lower(llvm::StringRef(name).trim('_'));
  if (contains(name, "_MOD_") || contains(name, "_mp_")) {
    stem = replace_all(replace_all(stem, "_mod_", "::"), "_mp_", "::");
  } else if (name.starts_with("_QM") && contains(name, "P")) { // flang's _QMsolverPstep
    stem = replace_all(name.substr(3), "P", "::");
  }
  return stem;
}

bool has_new_abi(std::string_view name) {
  return contains(name, "__cxx11") || contains(name, "[abi:cxx11]");
}

// Two spellings of one stem, and what makes them differ.
struct NearMiss {
  std::string_view reason;
  std::string_view fix;
};

NearMiss explain_difference(std::string_view wanted, std::string_view defined) {
  const bool wants_cxx = contains(wanted, "(");
  const bool is_cxx = contains(defined, "(");
  if (wants_cxx != is_cxx) {
    return {"one name is mangled for C++, and the other is not",
            R"(Declare the function extern "C" wherever C++ sees it.)"};
  }
  if (has_new_abi(wanted) != has_new_abi(defined)) {
    return {"the two sides differ in _GLIBCXX_USE_CXX11_ABI",
            "Compile both with one value of _GLIBCXX_USE_CXX11_ABI; 1 is the default since GCC 5."};
  }
  if (is_cxx) {
    return {"its parameters differ",
            "Compile against the headers that belong to that file, or mend the declaration."};
  }
  if (contains(stem_of(wanted), "::")) {
    return {"another Fortran compiler has built it",
            "Use a build of that library by the same Fortran compiler."};
  }
  return {"the two sides differ in how they spell Fortran's names",
          "Declare the procedure bind(C), or use the same underscoring options on both sides."};
}

// The files that a linker takes for a library. glibc's libm.so and libm.a are scripts that name
// others, such as libm-2.36.a, which do not link by themselves.
Words files_behind(const std::string& library) {
  constexpr size_t longest_script = 4096;
  const std::string text = read_file_or_empty(library, longest_script);
  Words files;
  const bool is_script = !has(text, '\0') && (contains(text, "GROUP") || contains(text, "INPUT"));
  for (const std::string& word : is_script ? split(text, " \t\r\n(),") : Words{}) {
    if (std::string path = absolute_path(parent_path(library), word); is_regular_file(path)) {
      files.push_back(std::move(path));
    }
  }
  return files.empty() ? Words{library} : files;
}

class SymbolSearch {
public:
  SymbolSearch(Diagnosis& diagnosis, const SearchPaths& paths)
      : m_diagnosis(diagnosis), m_paths(paths),
        m_name(
            llvm::demangle(llvm::StringRef(diagnosis.captures["symbol"]).split('@').first.str())),
        m_exact(without_spaces(m_name)), m_stem(stem_of(m_name)) {
    const llvm::StringRef plain = llvm::StringRef(m_stem).split('<').first;
    m_word = plain.substr(plain.find_last_of(" :~") + 1);
    if (m_word.starts_with("operator")) {
      m_word.clear(); // its mangled name does not spell that out
    }
  }

  void run() {
    const Words linked = m_paths.linked_files();
    for (const std::string& file : linked) {
      read(file);
    }
    if (!m_definers.empty()) {
      report_too_early(m_definers.front());
      return;
    }
    const bool has_near_miss_in_link = !m_near_file.empty();
    size_t directories = 0;
    for (const std::string& directory : m_paths.library_directories()) {
      read_directory(directory);
      ++directories;
    }
    if (!m_definers.empty()) {
      report_definers(linked);
    }
    if (has_near_miss_in_link || (m_definers.empty() && !m_near_file.empty())) {
      report_near_miss(has_near_miss_in_link);
    } else if (m_definers.empty()) {
      m_diagnosis.checked.push_back(formatted(
          "No library defines it in the {} directories of the link, the loaded modules and the "
          "system.",
          directories));
    }
  }

private:
  void read(const std::string& file) {
    bool defines = false;
    const auto take = [&](std::string_view symbol) {
      // Demangling is slow, and nearly every name lacks even the last word.
      if (defines || !llvm::StringRef(symbol).contains_insensitive(m_word)) {
        return;
      }
      const std::string name = llvm::demangle(std::string(symbol));
      defines = without_spaces(name) == m_exact;
      if (!defines && m_near_file.empty() && stem_of(name) == m_stem) {
        m_near_file = file;
        m_near_name = name;
      }
    };
    for (const std::string& part : files_behind(file)) {
      each_defined_symbol(part, take);
    }
    if (defines) {
      m_definers.push_back(file);
    }
  }

  void read_directory(const std::string& directory) {
    const Words names = list_directory(directory);
    Words parts;                                           // of the libraries so far
    for (const std::string& name : llvm::reverse(names)) { // libx.so, libx.a, libx-1.a
      if (m_definers.size() >= k_max_finds || m_paths.is_out_of_time()) {
        return;
      }
      const std::string path = join_path(directory, name);
      if (!name.starts_with("lib") || !listed(".so .a", extension(name)) || has(parts, name)) {
        continue;
      }
      if (!has(m_definers, with_extension(path, ".so"))) {
        read(path);
      }
      for (const std::string& part : files_behind(path)) {
        parts.emplace_back(file_name(part));
      }
    }
  }

  // The symbol is there to be had, so a guess at another cause is wrong.
  void drop_guess() {
    if (m_diagnosis.plainer) {
      m_diagnosis.advice = *std::exchange(m_diagnosis.plainer, std::nullopt);
    }
  }

  void advise(std::string fix, std::string_view rule) {
    if (m_paths.has_command()) {
      m_diagnosis.advice.fix = std::move(fix);
      m_diagnosis.advice.rule = for_its_package(rule, m_diagnosis.captures);
    }
  }

  void report_too_early(const std::string& file) {
    drop_guess();
    if (extension(file) == ".o") {
      m_diagnosis.checked.push_back(
          formatted("{} defines it now, so the link may succeed if it is run again.", file));
      return;
    }
    const std::string option = shell_line(m_paths.options_to_link(file));
    m_diagnosis.checked.push_back(
        formatted("{} defines it, but comes too early on the command: before what uses it.", file));
    advise(formatted("Move {} after the objects and libraries that use it, or name it again at the "
                     "end of the link.",
                     option),
           rule_that_adds(m_paths.options_to_link(file), "link", file));
  }

  void report_definers(const Words& linked) {
    drop_guess();
    for (const std::string& file : m_definers) {
      if (with_extension(file_name(file), "") ==
          with_extension(file_name(m_definers.front()), "")) {
        m_diagnosis.finds.push_back({file, m_paths.options_to_link(file)});
      }
      m_diagnosis.checked.push_back(formatted("{} defines it; the link would take {}.", file,
                                              shell_line(m_paths.options_to_link(file))));
    }
    const std::string& best = m_definers.front();
    const auto namesake = std::ranges::find_if(linked, [&](const std::string& file) {
      return with_extension(file_name(file), "") == with_extension(file_name(best), "");
    });
    if (namesake != linked.end()) {
      m_diagnosis.checked.push_back(formatted("The link takes {}, which lacks it.", *namesake));
      advise(formatted("Link {} in place of {}.", best, *namesake), "");
      return;
    }
    const Words options = m_paths.options_to_link(best);
    // Where a driver's option such as -fopenmp is known, it is better than its library.
    const auto known = m_diagnosis.captures.find("option");
    const bool is_known = known != m_diagnosis.captures.end();
    const std::string rule = rule_that_adds(options, "link", best);
    if (const auto package = value_in(m_diagnosis.captures, k_spack_package)) {
      // The failure's own cure knows the package of a well-known library.
      if (!is_known && !m_diagnosis.captures.contains("dependency")) {
        advise(spack_link_cure(*package, options), rule);
      }
    } else if (!is_known || known->second.starts_with("-l")) {
      advise(formatted("Add {} to the link, after the objects and libraries that use it.",
                       shell_line(options)),
             rule);
    }
  }

  void report_near_miss(bool is_in_link) {
    const NearMiss miss = explain_difference(m_name, m_near_name);
    m_diagnosis.checked.push_back(
        formatted("{} defines {} instead: {}.", m_near_file, m_near_name, miss.reason));
    if (!is_in_link) {
      return;
    }
    if (has_new_abi(m_name) != has_new_abi(m_near_name)) {
      m_diagnosis.advice.likely = false;
    } else {
      drop_guess();
    }
    advise(std::string(miss.fix), "");
  }

  Diagnosis& m_diagnosis;
  const SearchPaths& m_paths;
  std::string m_name; // demangled
  std::string m_exact;
  std::string m_stem;
  std::string m_word; // that every spelling of the name holds

  Words m_definers;
  std::string m_near_file;
  std::string m_near_name;
};

} // namespace

void search_for_symbol(Diagnosis& diagnosis, const SearchPaths& paths) {
  // Some libraries have a main program of their own, which is never the one that is meant.
  const std::optional<std::string_view> symbol = value_in(diagnosis.captures, "symbol");
  if (symbol && stem_of(*symbol) != "main") {
    SymbolSearch(diagnosis, paths).run();
  }
}

} // namespace flagman
