// The files in make's syntax that -MD and its like write, and that make and Ninja read.
#pragma once

#include "support/error.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace flagman {

// The names stay quoted as they were written.
struct DependencyFile {
  std::string targets; // of the first rule
  Words prerequisites;
  Words empty_rules; // the files that -MP gives a rule of their own

  // Takes in another file's text. Each name is kept once.
  void read(std::string_view text);
  void remove(std::string_view path);
  // The prerequisites without their quoting.
  Words paths() const;
  std::string text() const;
};

// Whether make and Ninja both read the path back, once it is quoted. Neither has a way to quote
// these characters, and a name that they misread never exists.
bool fits_dependency_file(std::string_view path);

// `text` is a dependency file. The files join the object's rule, and each gets an empty rule of its
// own, so that make carries on when one is removed.
std::string with_dependencies(std::string text, std::span<const std::string> files);

// Returns the text from before the edit, which is empty if the compiler saw fit to write no file.
Result<std::string> edit_dependency_file(const std::string& path,
                                         llvm::function_ref<std::string(std::string)> edit);

} // namespace flagman
