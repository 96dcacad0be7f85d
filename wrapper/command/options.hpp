// What is known about each option. Parsing, rules, the nvcc rewrite and the audit all read this.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace flagman {

// Whose reading of a command line applies.
enum class Dialect : uint8_t {
  gcc,     // GCC's and its many imitators'; nvcc's own options are still recognised
  wrapper, // GCC's, except where Kokkos's nvcc_wrapper gives a spelling nvcc's meaning
  nvcc,    // nvcc's; GCC's options are still recognised
};

// What the code needs to tell apart. Every other option is `other`.
enum class Meaning : uint8_t {
  other,
  input,   // a file, not an option
  unknown, // an option that the table lacks, which is taken to be the host compiler's
  // Where to stop.
  query,
  dependencies_only,
  preprocess,
  syntax_only,
  assembly,
  compile,
  device_link,
  // Files.
  output,
  language,
  write_dependencies,
  dependency_file,
  dependency_target,
  // The preprocessor.
  define,
  undefine,
  include_directory,
  forced_include,
  // Code generation.
  optimise,
  debug,
  standard,
  warning_as_error,
  gpu_target,
  relocatable,
  host_compiler,
  // Linking.
  library,
  library_directory,
  linker_option,
  // Options that carry other options.
  for_host,
  for_linker,
  options_file,
};

// Where an option goes when a command is rewritten for nvcc.
enum class Route : uint8_t {
  host,    // to the host compiler, when compiling and when linking
  link,    // to the host compiler, only when linking
  both,    // nvcc and the host compiler both know it, and nvcc hands it on
  nvcc,    // to nvcc alone
  no_cuda, // to the host compiler, but never with a CUDA source
  wrapper, // nvcc_wrapper's own
};

// What a second occurrence does.
enum class Repeat : uint8_t { adds, replaces };

// Spellings are separated by spaces. The last character says where the value is:
//   -c  nowhere     -O*  joined     -I+  joined or next     -arch=  after "=" or next     -z>  next
struct Option {
  std::string_view gcc;
  std::string_view nvcc;
  Route route = Route::host;
  Meaning meaning = Meaning::other;
  Repeat repeat = Repeat::adds;

  // The first spelling, without its mark: "-I", "-std=", "-arch".
  std::string_view name() const;
};

enum class ValueForm : char {
  none = 0,
  joined = '*',
  joined_or_next = '+',
  equals_or_next = '=',
  next = '>',
};

struct Spelling {
  std::string_view text;
  ValueForm form = ValueForm::none;
  bool nvcc = false;
  const Option* option = nullptr;
};

std::span<const Option> option_table();
// The first spelling that nvcc, or else GCC, has for it. Falls back on the other's.
Spelling preferred_spelling(const Option& option, bool for_nvcc);
// The spelling that `word` starts with, or null.
const Spelling* find_spelling(std::string_view word, Dialect dialect);

// Stand-ins for what has no row in the table.
extern const Option k_input;
extern const Option k_unknown_option;
extern const Option k_linker_option;

// Whether the linker's own option takes the next word, as -rpath does.
bool linker_option_takes_value(std::string_view name);
// Whether it is a kind that nvcc's --Werror knows, rather than a warning of the host compiler.
bool is_nvcc_warning_kind(std::string_view kind);

} // namespace flagman
