// A compiler's command line, read by meaning but remembering how it was written.
#pragma once

#include "command/drivers.hpp"

#include <forward_list>
#include <memory>

namespace flagman {

// One option with its value, or one input file.
struct Argument {
  // The words of the command line that an argument was read from. Several arguments can share
  // them, as in -Xcompiler=-fPIC,-O2. An argument that an edit made has none.
  struct Origin {
    uint32_t first = 0;
    uint32_t count = 0;
    uint32_t sharers = 0;
  };

  const Option* option = &k_unknown_option;
  // Unquoted. An input's path; an unknown option's whole word; "-rpath=DIR" for the linker's
  // options.
  std::string_view value;
  // How GCC would be given it, where that was written: the option, and its value if that is a word
  // of its own. For a linker option, the words that the linker gets.
  std::string_view word;
  std::optional<std::string_view> next_word;
  Origin origin;
  bool for_host = false;   // it came through -Xcompiler
  bool through_wl = false; // it came through -Wl, rather than -Xlinker

  Meaning meaning() const { return option->meaning; }
  bool is(std::string_view name) const { return option->name() == name; }
};

class Command {
public:
  Command() = default;
  // `words` starts with the program, and its response files are already expanded.
  static Command parse(std::span<const std::string> words, Dialect dialect);

  // The command line again: the original words wherever nothing was changed.
  Words words() const;

  const Argument* find_last(Meaning meaning) const;
  const Argument* find_last(std::string_view name) const;
  // The value of the last such option; empty when there is none.
  std::string_view value_of(Meaning meaning) const;

  // A copy of `text` that lives as long as this command and its copies.
  std::string_view keep(std::string text);
  // Reads `words` as further arguments, in this command's memory but without adding them.
  std::vector<Argument> read(std::span<const std::string> words, Dialect read_as);
  // Starts it with another program. If that has another dialect, all arguments are spelled anew.
  void set_program(std::string name, Dialect its_dialect);

  std::string_view program;
  const Driver* driver = nullptr;
  Dialect dialect = Dialect::gcc;
  std::vector<Argument> arguments;
  // The last option lacks its value, so nothing can be added after it.
  bool incomplete = false;

private:
  struct Storage {
    std::vector<std::string_view> words;
    std::forward_list<std::string> texts;
  };
  std::shared_ptr<Storage> m_storage = std::make_shared<Storage>();
};

// The words that give `argument` to a compiler of that dialect.
Words spell(const Argument& argument, Dialect dialect);
// Words that make nvcc hand `words` to the host compiler as they are.
Words through_xcompiler(std::span<const std::string> words);

} // namespace flagman
