// What a translation unit says that its object does not.
//
// An object holds an explicit instantiation just as it holds an implicit one, although other files
// rely on the first and bring their own copy of the second. Only the source tells them apart, and
// its tokens are enough for that.
#pragma once

#include "support/text.hpp"

#include <set>

namespace flagman {

struct Instantiation {
  bool is_class = false;
  std::string name;    // "solve", or "operator==". A conversion is just "operator"
  std::string scope;   // "Solver"; empty if the name is not qualified
  std::string written; // without spaces: "Solver<Real>::solve<3>"

  auto operator<=>(const Instantiation&) const = default;
};

struct Declarations {
  using Names = std::set<std::string, std::less<>>;

  // The source could not be read, or is a module's interface. Other files may rely on all of it.
  bool offers_all = false;
  std::multiset<Instantiation> instantiations; // the explicit ones
  // "SCOPE::NAME" of each template or inline function that a header only declares, and a source
  // defines. Other files can call one if this file happens to emit it, and many a project lives by
  // that.
  Names defined_in_source;
  Names final_classes;

  // Adds those of one pass of the preprocessor.
  void read(std::string_view preprocessed);
};

// One of the parts between the "::" of a symbol's name.
struct Scope {
  std::string name; // "vector"
  std::string path; // from the start, with arguments: "std::vector<int>"
  bool has_arguments = false;
};

// The scopes of a function and then the function, or those of a vtable's class. None for a name
// that is not mangled. A lambda counts as the function around it.
std::vector<Scope> scopes_of(const std::string& mangled);

} // namespace flagman
