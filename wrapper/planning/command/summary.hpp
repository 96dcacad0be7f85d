// What a command does as a whole: how far it goes, and which files it reads and writes.
#pragma once

#include "planning/command/command.hpp"

namespace flagman {

enum class Stage : uint8_t {
  query,
  dependencies,
  preprocess,
  syntax,
  assembly,
  compile,
  device_link,
  link
};

// The same in the coarser terms of rules and records. A compile may link as well.
enum class Step : uint8_t { unknown, preprocess, compile, link, device_link };

constexpr auto names_of(Step) {
  return std::to_array<std::string_view>({"", "preprocess", "compile", "link", "device-link"});
}

struct Source {
  std::string_view path;
  Language language = Language::none;
  bool is_header = false; // to be precompiled
  size_t index = 0;       // among the command's arguments
};

struct CommandSummary {
  Stage stage = Stage::query;
  std::vector<Source> sources;
  // As named, or the compiler's default. Empty for standard output, and for several objects.
  std::string output;

  bool links() const { return stage >= Stage::device_link; }
  bool only_preprocesses() const {
    return stage == Stage::dependencies || stage == Stage::preprocess;
  }
};

CommandSummary summarize(const Command& command);

// Has the command's sources compiled as the language that -x calls `name`.
void force_language(Command& command, std::string_view name);

// Whether `word` is named as a source, an object or a library is.
bool looks_like_input(std::string_view word);
// By its suffix, and as opposed to a header.
bool is_compiled_source(std::string_view path);
bool is_fortran_source(std::string_view path);

// Whether `command` is a compile or a link, also when the program's name is not a known compiler's.
bool is_compiler_command(const Command& command, const CommandSummary& summary);

// The file that the compiler would write for `source` alone if no -o named one.
std::string default_output(Stage stage, const Source& source);
// The file that `argument` has the linker list its inputs in, as CMake 3.27 does; else empty.
std::string_view linker_dependency_file(const Argument& argument);
// Where -M, -MD and their like write, or the linker if there is no source. Empty without them, and
// for standard output.
std::string dependency_file(const Command& command, const CommandSummary& summary);
// The GPU architectures that the command names: "sm_80", "gfx90a:xnack+", "native".
Words gpu_targets(const Command& command);
// The value of -std without its dialect or working title: "c++20" for "gnu++2a".
std::string iso_standard(std::string_view standard);

// Whether it asks for relocatable device code.
bool is_relocatable(const Command& command);
// The name in "NAME(ARGS)=VALUE".
std::string_view macro_name(std::string_view definition);
// The last -D or -U of `name`, or null.
const Argument* find_macro(const Command& command, std::string_view name);

} // namespace flagman
