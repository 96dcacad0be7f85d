#include "running/isolation/declarations.hpp"

#include "planning/command/summary.hpp"
#include "planning/nvcc/dependencies.hpp"
#include "planning/nvcc/tokens.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

#include <cstdlib>
#include <memory>

namespace flagman {
namespace {

// A copy looks ahead.
class Cursor {
public:
  explicit Cursor(std::string_view text) : m_rest(text) {}

  // Empty at the end.
  std::string_view next() {
    std::string_view token = take_token(m_rest);
    for (; token == "#"; token = take_token(m_rest)) {
      const std::string_view line(token.data(), take_line(m_rest).size() + 1);
      if (const std::optional<LineMarker> marker = read_line_marker(line)) {
        m_is_in_system_header = marker->is_system;
        m_is_in_source = is_compiled_source(marker->file);
      }
    }
    return token;
  }

  std::string_view peek() const { return Cursor(*this).next(); }

  // Goes past the bracket that closes the one just read. A parenthesis may hold a lone < or >.
  void skip_to(std::string_view close) {
    for (std::string_view token = next(); !token.empty() && token != close; token = next()) {
      if (token == "(") {
        skip_to(")");
      } else if (token == "[") {
        skip_to("]");
      } else if (token == "<" && close == ">") {
        skip_to(">");
      } else if (token == ";" && close == ">") {
        return; // one of them was an operator
      }
    }
  }

  bool is_in_system_header() const { return m_is_in_system_header; }
  bool is_in_source() const { return m_is_in_source; }

private:
  std::string_view m_rest;
  bool m_is_in_system_header = false;
  bool m_is_in_source = false;
};

struct Declarator {
  std::string_view scope; // that the name is qualified with; may be empty
  std::string_view name;
  std::string_view end; // the token after it: "(" for a function
  bool is_class = false;
};

Declarator read_declarator(Cursor cursor) {
  constexpr std::string_view with_parentheses =
      "__attribute__ __attribute __declspec alignas decltype __decltype typeof __typeof__ "
      "requires explicit __launch_bounds__";
  Declarator found;
  std::string_view before;
  for (std::string_view token = cursor.next();; before = token, token = cursor.next()) {
    if (token == "<" || token == "[") {
      cursor.skip_to(token == "<" ? ">" : "]");
    } else if (is_name(token) && listed(with_parentheses, token) && cursor.peek() == "(") {
      cursor.next();
      cursor.skip_to(")");
    } else if (token == "class" || token == "struct" || token == "union") {
      found.is_class = true;
    } else if (is_name(token) && (token != "final" || !listed("{ :", cursor.peek()))) {
      found.scope = before == "::" || before == "~" ? found.name : "";
      found.name = token;
      if (token == "operator") {
        found.end = "(";
        return found;
      }
    } else if (token.empty() || listed("( ) { ; : , = > final", token)) {
      found.end = token;
      return found;
    }
  }
}

class Reader {
public:
  Reader(std::string_view text, Declarations& found) : m_cursor(text), m_found(found) {}

  void read() {
    std::string_view before;
    for (std::string_view token = m_cursor.next(); !token.empty(); token = m_cursor.next()) {
      follow_braces(before, token);
      note_final(before, token);
      if (token == "(" && !m_cursor.is_in_system_header() && !m_cursor.is_in_source()) {
        m_in_headers.insert(before);
      }
      if (m_inner_depth == 0) {
        read_at_namespace_scope(before, token);
      }
      before = token;
    }
    for (const auto& [name, count] : m_classes) {
      m_found.instantiated_classes[name] = std::max(m_found.instantiated_classes[name], count);
    }
    for (const auto& [name, count] : m_functions) {
      m_found.instantiated_functions[name] = std::max(m_found.instantiated_functions[name], count);
    }
  }

private:
  void follow_braces(std::string_view before, std::string_view token) {
    if (token == "namespace") {
      m_opening = read_declarator(m_cursor).name;
    } else if (token == "{" && m_inner_depth == 0 && (m_opening || before == "\"")) {
      const std::string_view around = m_namespaces.empty() ? "" : m_namespaces.back();
      m_namespaces.push_back(m_opening.value_or(around)); // extern "C" { opens no scope
    } else if (token == "{") {
      ++m_inner_depth;
    } else if (token == "}" && m_inner_depth > 0) {
      --m_inner_depth;
    } else if (token == "}" && !m_namespaces.empty()) {
      m_namespaces.pop_back();
    }
    if (token == "{" || token == ";") {
      m_opening.reset();
      m_destructor = "";
    }
  }

  // A class is also final if its destructor is.
  void note_final(std::string_view before, std::string_view token) {
    if (token == "class" || token == "struct") {
      if (const Declarator declared = read_declarator(m_cursor); declared.end == "final") {
        m_found.final_classes.emplace(declared.name);
      }
    } else if (before == "~") {
      m_destructor = token;
    } else if (token == "final" && !m_destructor.empty()) {
      m_found.final_classes.emplace(m_destructor);
    }
  }

  void read_at_namespace_scope(std::string_view before, std::string_view token) {
    if (token == "module" && before == "export") {
      m_found.offers_all = true;
    } else if (token == "template" && m_cursor.peek() != "<") {
      if (!listed("extern :: . ->", before)) {
        note_instantiation(read_declarator(m_cursor));
      }
    } else if ((token == "template" || token == "inline") && m_cursor.is_in_source()) {
      const Declarator declared = read_declarator(m_cursor);
      if (declared.end == "(" &&
          (declared.name == "operator" || m_in_headers.contains(declared.name))) {
        const std::string_view around = m_namespaces.empty() ? "" : m_namespaces.back();
        m_found.defined_in_source.insert(
            formatted("{}::{}", declared.scope.empty() ? around : declared.scope, declared.name));
      }
    }
  }

  void note_instantiation(const Declarator& declared) {
    if (declared.end == "(") {
      ++m_functions[std::string(declared.name)];
    } else if (declared.is_class) {
      ++m_classes[std::string(declared.name)];
    }
  }

  Cursor m_cursor;
  Declarations& m_found;
  Declarations::Counts m_classes;
  Declarations::Counts m_functions;
  std::set<std::string_view> m_in_headers; // the names that stand before a parenthesis there
  std::vector<std::string_view> m_namespaces;
  std::optional<std::string_view> m_opening; // the namespace whose brace is to come
  size_t m_inner_depth = 0;                  // of the braces of classes and functions
  std::string_view m_destructor;
};

// Without a function's return type and parameters, and without the likes of "vtable for".
std::string qualified_name(const std::string& mangled) {
  llvm::ItaniumPartialDemangler demangler;
  if (!mangled.starts_with("_Z") || demangler.partialDemangle(mangled.c_str())) {
    return "";
  }
  size_t size = 0;
  const std::unique_ptr<char, decltype(&std::free)> text(
      demangler.isFunction() ? demangler.getFunctionName(nullptr, &size)
                             : demangler.finishDemangle(nullptr, &size),
      &std::free);
  const llvm::StringRef name = text ? text.get() : "";
  if (!mangled.starts_with("_ZT")) {
    return name.str();
  }
  const llvm::StringRef rest = name.substr(std::min(name.find(" for "), name.find(" to ")));
  return rest.ltrim().split(' ').second.str();
}

} // namespace

void Declarations::read(std::string_view preprocessed) {
  Reader(preprocessed, *this).read();
}

std::vector<Scope> scopes_of(const std::string& mangled) {
  const std::string text = replace_all(qualified_name(mangled), "(anonymous namespace)", "_");
  std::vector<Scope> scopes;
  for (size_t i = 0; i < text.size();) {
    const llvm::StringRef name = llvm::StringRef(text).substr(i).ltrim('~').take_while(
        [](char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || !llvm::isASCII(c); });
    Scope& scope = scopes.emplace_back(Scope{name.str(), text, text.ends_with('>')});
    if (name == "operator") {
      break;
    }
    scope.has_arguments = false;
    int angles = 0;
    int parentheses = 0;
    for (; i < text.size() && (angles > 0 || (text[i] != '(' && text.compare(i, 2, "::") != 0));
         ++i) {
      parentheses += static_cast<int>(text[i] == '(') - static_cast<int>(text[i] == ')');
      if (parentheses == 0) {
        angles += static_cast<int>(text[i] == '<') - static_cast<int>(text[i] == '>');
      }
      scope.has_arguments = scope.has_arguments || angles > 0;
    }
    scope.path = text.substr(0, i);
    if (i < text.size() && text[i] == '(') {
      break;
    }
    i += 2;
  }
  return scopes;
}

} // namespace flagman
