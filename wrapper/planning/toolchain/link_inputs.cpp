#include "planning/toolchain/link_inputs.hpp"

#include "planning/command/quoting.hpp"
#include "planning/command/response_files.hpp"
#include "planning/command/summary.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <unordered_set>

namespace flagman {
namespace {

constexpr size_t k_longest_script = size_t{64} * 1024; // that stands in for a library

class LinkReader {
public:
  LinkReader(std::string_view directory, Facts& facts) : m_directory(directory), m_facts(facts) {}

  LinkLine read(const Command& command) && {
    // The compiler hands these on first, wherever they stand.
    m_is_static = std::ranges::any_of(command.arguments, [](const Argument& argument) {
      return !argument.goes_to_linker() && listed("-static --static -static-pie -r", argument.word);
    });
    take_arguments(command);
    // An empty entry means the working directory.
    const std::string library_path = m_facts.variable("LIBRARY_PATH");
    if (!library_path.empty()) {
      append(m_line.directories, split(replace_all(":" + library_path + ":", "::", ":.:"), ":"));
    }
    append(m_line.directories, m_linkers_directories);
    return std::move(m_line);
  }

  LinkLine read_script(std::string_view text) && {
    take_script(text);
    return std::move(m_line);
  }

private:
  void take_arguments(const Command& command) {
    std::vector<bool> is_source(command.arguments.size());
    for (const Source& source : summarize(command).sources) {
      is_source[source.index] = true;
    }
    // GCC and Clang take -Bstatic for the prefix of their own programs. The others hand it on.
    const bool hands_on_modes =
        command.dialect != Dialect::gcc && command.dialect != Dialect::clang;
    for (size_t i = 0; i < command.arguments.size(); ++i) {
      const Argument& argument = command.arguments[i];
      if (argument.meaning() == Meaning::library) {
        take_library(argument.value);
      } else if (argument.meaning() == Meaning::library_directory) {
        (argument.goes_to_linker() ? m_linkers_directories : m_line.directories)
            .emplace_back(argument.value);
      } else if (argument.meaning() == Meaning::input && !is_source[i]) {
        take_file(argument.value, false);
      } else if (argument.meaning() == Meaning::linker_option) {
        take_linker_word(argument.value);
      } else if (hands_on_modes && argument.word.starts_with("-B")) {
        take_linker_word(argument.word);
      }
    }
  }

  void take_linker_word(llvm::StringRef word) {
    const llvm::StringRef option = word.ltrim('-');
    const auto [name, value] = option.split('=');
    if (option.size() == word.size()) {
      take_file(word, true);
    } else if (name == "library") {
      take_library(value);
    } else if (name == "library-path") {
      m_linkers_directories.emplace_back(value);
    } else if (listed("Bstatic dn non_shared static", option)) {
      m_is_static = true;
    } else if (listed("Bdynamic dy call_shared", option)) {
      m_is_static = false;
    } else if (option == "push-state") {
      m_pushed.push_back(m_is_static);
    } else if (option == "pop-state" && !m_pushed.empty()) {
      m_is_static = m_pushed.back();
      m_pushed.pop_back();
    }
  }

  void take_library(std::string_view name) {
    Words names = {formatted("lib{}.a", name)};
    if (name.starts_with(':')) {
      names = {std::string(name.substr(1))};
    } else if (!m_is_static) {
      names.insert(names.begin(), formatted("lib{}.so", name));
    }
    m_line.inputs.push_back({std::move(names), true});
  }

  void take_file(std::string_view path, bool is_linkers) {
    if (path.starts_with('@')) {
      Words words;
      for (const std::string& word : split_words(text_of(path.substr(1)), WordSyntax::gnu)) {
        append(words, is_linkers ? Words{"-Xlinker", word} : Words{word});
      }
      take_nested(std::move(words));
    } else if (!path.empty()) {
      m_line.inputs.push_back({{std::string(path)}});
      if (!looks_like_input(path)) {
        take_script(text_of(path));
      }
    }
  }

  // libtool lists the objects of a long link in a script: INPUT ( a.o b.o )
  void take_script(std::string_view text) {
    if (contains(text, std::string_view("\0", 1))) {
      return;
    }
    Words words;
    int depth = 0; // of the parentheses from a list's keyword on
    std::string last;
    const std::string spaced = replace_all(replace_all(text, "(", " ( "), ")", " ) ");
    for (std::string& word : split_words(replace_all(spaced, ",", " "), WordSyntax::nvcc)) {
      if (word == "(" && (depth > 0 || listed("INPUT GROUP", last))) {
        ++depth;
      } else if (word == ")" && depth > 0) {
        --depth;
      } else if (depth > 0 && word != "AS_NEEDED") {
        append(words, Words{"-Xlinker", word});
      }
      last = std::move(word);
    }
    take_nested(std::move(words));
  }

  // The limits end the reading of a file that names itself. A pipe's words are the linker's alone.
  std::string text_of(std::string_view name) {
    const std::string path = join_path(m_directory, name);
    const std::optional<FileStatus> status = file_status(path);
    if (m_depth == k_max_response_depth || ++m_files > k_max_response_files ||
        (status && status->type != FileStatus::Type::regular)) {
      return "";
    }
    return m_facts.read_text(path, k_max_response_bytes).value_or("");
  }

  void take_nested(Words words) {
    words.insert(words.begin(), "gcc");
    ++m_depth;
    take_arguments(Command::parse(words, Dialect::gcc));
    --m_depth;
  }

  std::string_view m_directory;
  Facts& m_facts;
  LinkLine m_line;
  Words m_linkers_directories; // those of -Wl,-L, which come after the compiler's own
  bool m_is_static = false;
  std::vector<bool> m_pushed;
  size_t m_depth = 0;
  size_t m_files = 0;
};

Words absolute_inputs(const LinkLine& line, std::string_view directory, Facts& facts) {
  Words paths = find_inputs(line, directory, facts);
  for (std::string& path : paths) {
    // Behind a symbolic link, ".." does not lead back.
    const bool turns_back = llvm::StringRef(path).ltrim("./").contains("/../");
    const std::string real = turns_back ? facts.real_path(join_path(directory, path)) : "";
    path = absolute_path(directory, path);
    if (turns_back && real != facts.real_path(path)) {
      path = absolute_path(directory, real);
    }
  }
  return paths;
}

} // namespace

LinkLine read_link_line(const Command& command, std::string_view directory, Facts& facts) {
  return LinkReader(directory, facts).read(command);
}

std::string find_library(const Words& names, const LinkLine& line, std::string_view directory,
                         Facts& facts) {
  for (const std::string& searched : line.directories) {
    for (const std::string& name : names) {
      if (std::string path = join_path(searched, name); facts.exists(join_path(directory, path))) {
        return path;
      }
    }
  }
  return "";
}

Words find_inputs(const LinkLine& line, std::string_view directory, Facts& facts) {
  Words paths;
  std::unordered_set<std::string> seen;
  for (const auto& [names, is_searched] : line.inputs) {
    std::string path = is_searched ? find_library(names, line, directory, facts) : names.front();
    if (!path.empty() && seen.insert(absolute_path(directory, path)).second) {
      paths.push_back(std::move(path));
    }
  }
  return paths;
}

Words link_inputs(const Command& command, std::string_view directory, Facts& facts) {
  return absolute_inputs(read_link_line(command, directory, facts), directory, facts);
}

Words all_link_inputs(const Command& command, std::string_view directory, Facts& facts) {
  LinkLine line = read_link_line(command, directory, facts);
  append(line.directories, split(k_system_libraries, " "));
  Words paths = absolute_inputs(line, directory, facts);
  for (size_t i = 0; i < paths.size(); ++i) {
    const bool is_library = listed(".a .so", extension(paths[i]));
    const std::string text = is_library ? read_file_or_empty(paths[i], k_longest_script) : "";
    LinkLine script = LinkReader(directory, facts).read_script(text);
    script.directories = {std::string(parent_path(paths[i])), "."};
    append(script.directories, line.directories);
    for (LinkLine::Input& input : script.inputs) {
      input.is_searched = !input.names.front().starts_with('/');
    }
    for (std::string& path : absolute_inputs(script, directory, facts)) {
      if (!has(paths, path)) {
        paths.push_back(std::move(path));
      }
    }
  }
  return paths;
}

} // namespace flagman
