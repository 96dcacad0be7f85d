#include "state/fortran_modules.hpp"

#include "planning/cmake/cmake.hpp"
#include "planning/command/includes.hpp"
#include "state/nesting.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/process/process.hpp"
#include "support/text_stream.hpp"

#include <llvm/ADT/STLExtras.h>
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

// Of a line that is a whole `use` statement for a module that is not the compiler's own.
std::string module_used_in(std::string_view line) {
  const std::string text = lower(line);
  llvm::StringRef rest = trim(text);
  if (!rest.consume_front("use") || rest.empty() || is_word_character(rest.front())) {
    return "";
  }
  if (trim(rest).starts_with(",") && !rest.split("::").first.contains("non_intrinsic")) {
    return "";
  }
  rest = rest.contains("::") ? rest.split("::").second.ltrim() : rest.ltrim();
  const llvm::StringRef name = rest.take_while(is_word_character);
  rest = rest.substr(name.size()).ltrim();
  return rest.empty() || std::string_view(rest).starts_with(",") ? name.str() : "";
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
  // `used` errs on the side of too many, which an audit cannot.
  ModuleStatements exact;

  void take_use(std::string_view line) {
    if (std::string name = module_used_in(line); !name.empty()) {
      if (conditions == 0) {
        exact.surely_used.insert(name);
      }
      exact.used.insert(std::move(name));
    }
  }

  void take_macros(const Command& command) {
    for (const Argument& argument : command.arguments) {
      if (argument.meaning() == Meaning::define) {
        macros.insert(lower(macro_name(argument.value)));
      }
    }
  }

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
      if (joined.starts_with("use")) {
        take_use(line);
      }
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
        if (conditions == 0) {
          exact.surely_included.insert(lower(include.name));
        }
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

bool is_module_file(std::string_view path) {
  return listed(".mod .smod", extension(path));
}

std::string module_directory(const Command& command, const std::string& directory) {
  // By name, since each dialect has an option of its own for one spelling.
  for (const Argument& argument : llvm::reverse(command.arguments)) {
    if (listed(k_module_directory_options, argument.option->name())) {
      return absolute_path(directory, argument.value);
    }
  }
  return directory;
}

// The orders are those that gfortran 12, ifx 2026 and flang 22 were seen to follow.
ModulePath module_path(const Command& command, Family family, const std::string& directory,
                       const std::string& source) {
  const std::string own = module_directory(command, directory);
  const auto is_module_option = [](const Argument& argument) { return argument.is("-module"); };
  ModulePath path = {.is_in_order = family == Family::gcc || family == Family::flang};
  if (family == Family::intel) {
    path = {{own}, std::ranges::count_if(command.arguments, is_module_option) < 2};
  }
  path.directories.push_back(directory);
  if (family != Family::flang) {
    path.directories.emplace_back(parent_path(source));
  }
  for (const Argument& argument : command.arguments) {
    if (argument.is("-I")) {
      path.directories.push_back(absolute_path(directory, argument.value));
    }
  }
  path.directories.push_back(own);
  return path;
}

ModuleStatements module_statements_in(const std::string& source, const Command& command,
                                      const std::string& directory) {
  ModuleNames names = {.directories = include_directories(command, directory)};
  append(names.directories, Words{directory, std::string(parent_path(source))});
  names.take_macros(command);
  names.read(source);
  names.exact.defined = std::move(names.defined);
  names.exact.uses_macro = names.uses_macro;
  names.exact.maybe_used = std::move(names.used);
  names.exact.files = std::move(names.seen_files);
  return std::move(names.exact);
}

Words names_in_fortran(std::string_view text) {
  std::string code = lower(join(lines_of_code(text), " "));
  std::ranges::replace_if(code, std::not_fn(is_word_character), ' ');
  return split(code, " ");
}

std::string read_module_file(const std::string& path) {
  std::optional<TextStream> stream =
      is_regular_file(path) ? optional_of(TextStream::open(path)) : std::nullopt;
  return std::string(stream ? optional_of(stream->whole()).value_or("") : "");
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
  names.take_macros(command);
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
