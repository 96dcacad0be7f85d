#include "launch/compile_inputs.hpp"

#include "launch/fortran_inputs.hpp"
#include "planning/plan/unity.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <array>

namespace flagman {
namespace {

// Options that have the compiler read files which it lists nowhere.
constexpr auto k_reads_unlisted_files = std::to_array<std::string_view>(
    {"-fmodule", "-fprebuilt-module", "-fprofile-use", "-fprofile-instr-use", "-fauto-profile",
     "-fbranch-probabilities", "-prof-use", "-fplugin"});

// A source with one of these embeds the clock or another file.
constexpr auto k_embeds_unlisted_input =
    std::to_array<std::string_view>({"__date__", "__time__", "__timestamp__", "incbin"});

std::string_view first_include(std::string_view text) {
  const size_t directive = text.find("#include");
  if (directive == std::string_view::npos) {
    return "";
  }
  llvm::StringRef name = first_line(text.substr(directive));
  name = name.drop_until([](char c) { return c == '"' || c == '<'; }).substr(1);
  return name.take_until([](char c) { return c == '"' || c == '>'; });
}

class InputSearch {
public:
  InputSearch(const std::string& source, Words dependencies)
      : inputs(std::move(dependencies)), m_source(source),
        m_directories({".", std::string(parent_path(source))}) {
    inputs.push_back(source);
  }

  void add_options(const EditedCommand& part) {
    for (const Argument& argument : part.command.arguments) {
      const auto begins_word = [&](std::string_view start) {
        return argument.word.starts_with(start);
      };
      is_certain = is_certain && std::ranges::none_of(k_reads_unlisted_files, begins_word);
      switch (argument.meaning()) {
      case Meaning::define:
        m_fortran.macros.push_back(lower(macro_name(argument.value)));
        break;
      case Meaning::forced_include:
        m_first_headers.emplace_back(argument.value);
        break;
      case Meaning::output:
      case Meaning::dependency_file:
      case Meaning::dependency_target:
        break;
      default:
        add_named_path(argument, part);
      }
    }
  }

  // GCC's dependency file names neither a precompiled header nor what is in it.
  void add_c_source(const Words& sources) {
    for (const std::string& source : sources) {
      const std::string text = read(source);
      m_first_headers.emplace_back(first_include(text));
    }
    for (const std::string& header : m_first_headers) {
      append(inputs, find({header + ".gch", header + ".pch"}));
    }
  }

  void add_fortran_source(bool reads_modules) {
    m_fortran.scan(read(m_source));
    // The list grows as the included files are scanned.
    for (size_t i = 0; i < m_fortran.includes.size(); ++i) { // NOLINT(modernize-loop-convert)
      for (const std::string& path : find({m_fortran.includes[i]})) {
        inputs.push_back(path);
        m_directories.emplace_back(parent_path(path));
        m_fortran.scan(read(path));
      }
    }
    is_certain = is_certain && m_fortran.is_certain;
    if (reads_modules) {
      add_modules();
    }
  }

  Words inputs;
  bool is_certain = true;

private:
  // As in -I DIR, -module DIR, -qmoddir=DIR and -fsanitize-ignorelist=FILE.
  void add_named_path(const Argument& argument, const EditedCommand& part) {
    const std::string path(argument.value.substr(argument.value.rfind('=') + 1));
    if (argument.meaning() == Meaning::include_directory) {
      m_directories.emplace_back(argument.value);
    } else if (is_directory(path)) {
      m_directories.push_back(path);
    } else if (argument.value != part.summary.sources.front().path && is_regular_file(path)) {
      inputs.push_back(path);
    }
  }

  // A module that is in none of the directories belongs to the compiler or its wrapper.
  void add_modules() {
    for (const std::string& name : m_fortran.used_modules) {
      is_certain = is_certain && !has(m_fortran.macros, name);
      if (!has(m_fortran.defined_modules, name)) {
        append(inputs, find_module(name));
      }
    }
    for (const std::string& name : m_fortran.defined_modules) {
      is_certain = is_certain && !find_module(name).empty();
    }
  }

  // Cray's compiler writes the name in capitals, and flang has its own name for a submodule.
  Words find_module(const std::string& name) const {
    return find({name + ".mod", name + ".smod", llvm::StringRef(name).upper() + ".mod",
                 replace_all(name, "@", "-") + ".mod"});
  }

  // Every file of these names, since the order of the search differs between compilers.
  Words find(const Words& names) const {
    Words paths;
    for (const std::string& directory : m_directories) {
      for (const std::string& name : names) {
        if (std::string path = join_path(directory, name); !has(paths, path) && file_status(path)) {
          paths.push_back(std::move(path));
        }
      }
    }
    return paths;
  }

  std::string read(const std::string& path) {
    const std::optional<std::string> text = optional_of(read_file(path));
    const std::string folded = lower(text.value_or(""));
    const auto is_in_text = [&](std::string_view word) { return contains(folded, word); };
    is_certain = is_certain && text && std::ranges::none_of(k_embeds_unlisted_input, is_in_text);
    return text.value_or("");
  }

  std::string m_source;
  Words m_directories;
  Words m_first_headers;
  FortranReferences m_fortran;
};

} // namespace

std::optional<Words> inputs_of(const Plan& plan, Words dependencies, const std::string& directory,
                               Facts& facts) {
  const Decision& decision = plan.decision;
  const Source& source = decision.summary.sources.front();
  const std::string path(source.path);
  InputSearch search(path, std::move(dependencies));
  for (const EditedCommand& part : decision.parts) {
    search.add_options(part);
  }
  if (source.language == Language::fortran) {
    search.add_fortran_source(!decision.summary.only_preprocesses());
  } else if (const std::string whole = absolute_path(directory, path); is_unity_source(whole)) {
    search.add_c_source(unity_members(whole, decision.asked, directory, facts));
  } else {
    search.add_c_source({path});
  }
  if (!search.is_certain) {
    return std::nullopt;
  }
  // The command that precompiles a header may include that header, too.
  const std::string output = absolute_path(directory, decision.summary.output);
  std::erase_if(search.inputs, [&](const std::string& input) {
    return absolute_path(directory, input) == output;
  });
  return std::move(search.inputs);
}

} // namespace flagman
