#include "state/fortran_modules.hpp"

#include "planning/command/includes.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringRef.h>

#include <set>

namespace flagman {
namespace {

std::string module_directory(const Command& command, const std::string& directory) {
  for (const char* option : {"-J", "-module", "-module-dir", "-qmoddir="}) {
    if (const Argument* chosen = command.find_last(option)) {
      return absolute_path(directory, chosen->value);
    }
  }
  return directory;
}

// Without comments, and with continued lines joined.
Words statements_in(std::string_view text) {
  std::string joined;
  for (const std::string& line : split(without_bom(text), "\r\n")) {
    llvm::StringRef rest = trim(line);
    rest.consume_front("!$ "); // with OpenMP, this is code
    const std::string_view code = trim(rest.split('!').first);
    joined.append(code).append(code.empty() ? "" : "\n");
  }
  // In fixed form only the second line is marked.
  for (const char* seam : {"&\n&", "\n&"}) {
    joined = replace_all(joined, seam, "");
  }
  return split(replace_all(joined, "&\n", " "), "\n;");
}

class ModuleReader {
public:
  explicit ModuleReader(const Record& record) {
    const Command command = Command::parse(record.as_run(), record.toolchain.compiler.dialect);
    m_module_directory = module_directory(command, record.directory);
    m_include_directories = include_directories(command, record.directory);
    m_include_directories.push_back(record.directory);
    for (const std::string& source : record.sources) {
      const std::string path = absolute_path(record.directory, source);
      m_include_directories.emplace_back(parent_path(path));
      read_source(path);
    }
  }

  FortranModules take() && { return std::move(m_modules); }

private:
  void read_source(const std::string& path) {
    if (!m_read.insert(path).second) {
      return;
    }
    for (const std::string& statement : statements_in(read_file_or_empty(path))) {
      const Words words = split(lower(statement), " \t,:()'\"");
      if (words.size() > 1 && words.front() == "include") {
        read_included({split(statement, "'\"").back(), true}, path);
      } else if (statement.starts_with('#')) {
        const std::string directive = join(words, "");
        m_conditions += directive.starts_with("#if") ? 1 : 0;
        m_conditions -= directive.starts_with("#endif") ? 1 : 0;
        read_included(read_include(statement), path);
      } else if (words.size() > 1) {
        read_statement(words);
      }
    }
  }

  void read_included(const Include& include, const std::string& includer) {
    if (!include.name.empty()) {
      read_source(find_included(include, includer, m_include_directories, is_regular_file));
    }
  }

  void read_statement(const Words& words) {
    if (words[0] == "use") {
      m_modules.used.push_back(words[1] == "non_intrinsic" && words.size() > 2 ? words[2]
                                                                               : words[1]);
    } else if (words[0] == "submodule") { // submodule (ancestor:parent) name
      append(m_modules.used, std::span(words).subspan(1, words.size() - 2));
      m_modules.defined.push_back(words.back());
    } else if (words[0] == "module" && words.size() == 2) {
      m_modules.defined.push_back(words[1]);
      if (m_conditions == 0) {
        m_modules.files.push_back(join_path(m_module_directory, words[1] + ".mod"));
      }
    }
  }

  std::string m_module_directory;
  Words m_include_directories;
  std::set<std::string> m_read;
  int m_conditions = 0; // inside one, a module may be a stub for a library's of that name
  FortranModules m_modules;
};

} // namespace

FortranModules modules_of(const Record& record) {
  return record.language == name_of(Language::fortran) ? ModuleReader(record).take()
                                                       : FortranModules{};
}

} // namespace flagman
