#include "state/fortran_modules.hpp"

#include "planning/cmake/cmake.hpp"
#include "planning/command/includes.hpp"
#include "state/nesting.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/process/process.hpp"

#include <llvm/ADT/StringRef.h>

#include <set>

namespace flagman {
namespace {

Words lines_of_code(std::string_view text) {
  std::string code;
  for (const std::string& line : split(without_bom(text), "\r\n")) {
    llvm::StringRef rest = trim(line);
    rest.consume_front("!$ "); // with OpenMP, this is code
    code.append(trim(rest.split('!').first)).append("\n");
  }
  return split(replace_all(code, "&\n&", ""), "\n;");
}

bool is_conditional(const std::pair<const std::string, bool>& definition) {
  return definition.second;
}

// The names of modules, in lower case.
struct ModuleNames {
  Words directories; // of included files
  std::set<std::string> used;
  std::map<std::string, bool> defined; // true inside an #if
  std::set<std::string> macros;
  bool uses_macro = false;
  std::set<std::string> seen_files;
  int conditions = 0;

  void read(const std::string& path) {
    if (!seen_files.insert(path).second) {
      return;
    }
    // Two words, since `non_intrinsic`, a parent or a continued line's mark may come first.
    int names_to_come = 0;
    for (const std::string& line : lines_of_code(read_file_or_empty(path))) {
      const Words words = split(lower(line), " \t,:()&$*+/'\"\\");
      for (const std::string& word : words) {
        uses_macro |= macros.contains(word) && (line.front() != '#' || contains(line, "include"));
        if (names_to_come-- > 0) {
          used.emplace(llvm::StringRef(word).ltrim("0123456789"));
        }
        names_to_come = listed("use submodule", word) ? 2 : names_to_come;
      }
      const std::string joined = join(words, "");
      conditions += (joined.starts_with("#if") ? 1 : 0) - (joined.starts_with("#endif") ? 1 : 0);
      if (joined.starts_with("#define") && words.size() > 1) {
        macros.insert(words[words.front() == "#" && words.size() > 2 ? 2 : 1]);
      }
      if (joined.starts_with("submodule") || (words.size() == 2 && words.front() == "module")) {
        defined.emplace(words.back(), true).first->second &= conditions > 0;
      }
      const Words quoted = split(line, "'\"");
      const bool is_fortrans = joined.starts_with("include") && quoted.size() == 2;
      const Include include = is_fortrans ? Include{quoted.back(), true} : read_include(line);
      if (!include.name.empty()) {
        read(find_included(include, path, directories, is_regular_file));
      }
    }
  }

  void read_preprocessed(Command command) {
    std::erase_if(command.arguments, [](const Argument& argument) {
      return argument.concerns_dependencies() || argument.is("-c") || argument.is("-o");
    });
    const File text = optional_of(File::in_memory()).value_or(File());
    Words words = {"sh", "-c", R"(exec "$@" -E >"$0")", text.path()};
    append(words, command.words());
    if (text && ask({"/bin/sh", words, Nesting{.depth = 1}.variables()})) {
      conditions = 0; // an #if in a comment has no #endif
      read(text.path());
      std::erase_if(defined, is_conditional);
    }
  }
};

} // namespace

std::string module_directory(const Command& command, const std::string& directory) {
  for (const std::string& option : split(k_module_directory_options, " ")) {
    if (const Argument* chosen = command.find_last(option)) {
      return absolute_path(directory, chosen->value);
    }
  }
  return directory;
}

bool is_module_file(std::string_view path) {
  return listed(".mod .smod", extension(path));
}

ModuleFiles module_files_of(const Record& record, bool has_just_run) {
  if (record.language != name_of(Language::fortran) || record.step != Step::compile ||
      !cmake_target_in(record.output).empty()) {
    return {};
  }
  const Command command = Command::parse(record.as_run(), record.toolchain.compiler.dialect);
  const std::string own_directory = module_directory(command, record.directory);
  ModuleNames names = {.directories = include_directories(command, record.directory)};
  append(names.directories, Words{own_directory, record.directory});
  for (const std::string& directory : split(variable("CPATH"), ":")) {
    names.directories.push_back(absolute_path(record.directory, directory));
  }
  for (const Argument& argument : command.arguments) {
    if (argument.meaning() == Meaning::define) {
      names.macros.insert(lower(macro_name(argument.value)));
    }
  }
  for (const std::string& source : record.sources) {
    const std::string path = absolute_path(record.directory, source);
    names.directories.emplace_back(parent_path(path));
    names.read(path);
  }
  const bool is_unsure = names.uses_macro || std::ranges::any_of(names.defined, is_conditional);
  // XL's -E is for the linker, and NAG has none.
  const bool can_preprocess =
      command.dialect != Dialect::xl_fortran && command.dialect != Dialect::nag;
  if (is_unsure && has_just_run && can_preprocess) {
    names.read_preprocessed(command);
  }
  ModuleFiles files;
  std::ranges::copy_if(names.seen_files, std::back_inserter(files.read),
                       [&](const std::string& path) { return lies_in(record.directory, path); });
  if (names.used.empty() && names.defined.empty()) {
    return files;
  }
  // Listed, since Cray's compiler writes NAME.mod, and a submodule's file is ancestor@name.smod.
  for (const std::string& directory :
       std::set(names.directories.begin(), names.directories.end())) {
    for (const std::string& file : list_directory(directory)) {
      if (!is_module_file(file)) {
        continue;
      }
      const std::string name = lower(with_extension(file.substr(file.find('@') + 1), ""));
      const std::string path = absolute_path(directory, file);
      const auto defined = names.defined.find(name);
      // Inside an #if it may be a stub for a library's module of that name.
      if (defined != names.defined.end() && directory == own_directory &&
          (!defined->second || file_status(path).value_or(FileStatus{}).modified >= record.start)) {
        files.written.push_back(path);
      } else if (names.used.contains(name)) {
        files.read.push_back(path);
      }
    }
  }
  return files;
}

} // namespace flagman
