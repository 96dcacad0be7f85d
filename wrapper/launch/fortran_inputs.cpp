#include "launch/fortran_inputs.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

// Removes a name from the front of `text`, with the blanks around it, and returns it in lower case.
std::string take_name(llvm::StringRef& text) {
  text = text.ltrim();
  const llvm::StringRef name =
      text.take_while([](char c) { return llvm::isAlnum(c) || c == '_' || c == '$'; });
  text = text.drop_front(name.size()).ltrim();
  return name.lower();
}

// The name between quotes or angle brackets at the front of `text`; empty when there is none.
std::string quoted_name(llvm::StringRef text) {
  if (text.empty() || !contains("\"'<", text.take_front())) {
    return "";
  }
  return text.drop_front().split(text.front() == '<' ? '>' : text.front()).first.str();
}

void add_name(Words& names, std::string name, bool& is_certain) {
  if (name.empty()) {
    is_certain = false;
  } else if (!has(names, name)) {
    names.push_back(std::move(name));
  }
}

void scan_directive(llvm::StringRef text, FortranReferences& found) {
  const std::string directive = take_name(text);
  if (directive == "include") {
    add_name(found.includes, quoted_name(text), found.is_certain);
  } else if (directive == "define") {
    found.macros.push_back(take_name(text));
    for (const std::string& word : split(lower(text), " \t;()")) {
      found.is_certain = found.is_certain && !listed("use include module submodule", word);
    }
  }
}

// "use m", "use :: m, only: x" or "use, non_intrinsic :: m", from after the keyword.
void scan_use(llvm::StringRef text, FortranReferences& found) {
  if (text.consume_front(",") && take_name(text) == "intrinsic") {
    return;
  }
  text.consume_front("::");
  const std::string name = take_name(text);
  const bool name_may_go_on = std::string_view(text).starts_with('&');
  add_name(found.used_modules, name_may_go_on ? "" : name, found.is_certain);
}

// "submodule (ancestor:parent) name", from after the keyword.
void scan_submodule(llvm::StringRef text, FortranReferences& found) {
  text.consume_front("(");
  const std::string ancestor = take_name(text);
  add_name(found.used_modules, ancestor, found.is_certain);
  if (text.consume_front(":")) {
    add_name(found.used_modules, ancestor + "@" + take_name(text), found.is_certain);
  }
}

void scan_statement(llvm::StringRef text, FortranReferences& found) {
  const std::string keyword = take_name(text);
  // Fortran reserves no word, so each of these may be a variable.
  const bool is_assignment = !text.empty() && contains("=%", text.take_front());
  const bool has_parenthesis = std::string_view(text).starts_with('(');
  if (is_assignment || (has_parenthesis && (keyword != "submodule" || text.contains('=')))) {
    return;
  }
  if (keyword == "use") {
    scan_use(text, found);
  } else if (keyword == "submodule") {
    scan_submodule(text, found);
  } else if (keyword == "include") {
    add_name(found.includes, quoted_name(text), found.is_certain);
  } else if (keyword == "module") {
    // "module procedure f" and "module function f()" have more words.
    const std::string name = take_name(text);
    if (text.empty()) {
      add_name(found.defined_modules, name, found.is_certain);
    }
  }
}

} // namespace

void FortranReferences::scan(std::string_view text) {
  for (text = without_bom(text); !text.empty();) {
    llvm::StringRef line = trim(take_line(text));
    if (line.consume_front("#")) {
      scan_directive(line, *this);
      continue;
    }
    // OpenMP's marks make code of what looks like a comment.
    for (const char* mark : {"!$ ", "c$ ", "C$ ", "*$ "}) {
      line.consume_front(mark);
    }
    for (const std::string& statement : flagman::split(line.split('!').first, ";")) {
      scan_statement(statement, *this);
    }
  }
}

} // namespace flagman
