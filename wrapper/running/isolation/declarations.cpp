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
      const std::string_view line(&token.front(), take_line(m_rest).size() + 1);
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

  std::string_view rest() const { return m_rest; }
  bool is_in_system_header() const { return m_is_in_system_header; }
  bool is_in_source() const { return m_is_in_source; }

private:
  std::string_view m_rest;
  bool m_is_in_system_header = false;
  bool m_is_in_source = false;
};

// `after` follows the word "operator". Template arguments may follow too, so < and << count as one.
std::string operator_name(llvm::StringRef after) {
  after = after.ltrim();
  if (after.take_front(2) == "<=") {
    return "operator<=";
  }
  if (contains_any(after.take_front(1), "<([")) {
    return "operator" + after.take_front(1).str();
  }
  return "operator" +
         after.take_while([](char c) { return has(std::string_view("+-*/%^&|~!=>,"), c); }).str();
}

struct Declarator {
  std::string_view scope; // that the name is qualified with; may be empty
  std::string name;
  std::string_view written; // from the first qualifier to the last template argument
  std::string_view end;     // the token after it: "(" for a function
  bool is_class = false;
  bool is_specialization = false;
};

// As in `int (max)()`, or in `int (*pick())(int)`. The cursor stands after the first parenthesis.
bool encloses_declarator(Cursor cursor) {
  cursor.skip_to(")");
  return listed("( [", cursor.next()) && cursor.peek() != "[";
}

Declarator read_declarator(Cursor cursor) {
  constexpr std::string_view with_parentheses =
      "__attribute__ __attribute __declspec alignas decltype __decltype typeof __typeof__ "
      "requires explicit __launch_bounds__";
  Declarator found;
  const char* start = nullptr;
  bool is_enclosed = false;
  std::string_view before;
  for (std::string_view token = cursor.next();; before = token, token = cursor.next()) {
    if (token == "<" || token == "[") {
      found.is_specialization = found.is_specialization || (before.empty() && cursor.peek() == ">");
      cursor.skip_to(token == "<" ? ">" : "]");
    } else if (is_name(token) && listed(with_parentheses, token) && cursor.peek() == "(") {
      cursor.next();
      cursor.skip_to(")");
    } else if (token == "class" || token == "struct" || token == "union") {
      found.is_class = true;
    } else if (is_name(token) && (token != "final" || !listed("{ :", cursor.peek()))) {
      const bool is_qualified = start != nullptr && (before == "::" || before == "~");
      found.scope = is_qualified ? found.written : "";
      found.written = token;
      found.name = token;
      start = is_qualified ? start : token.data();
      if (token == "operator") {
        found.name = operator_name(cursor.rest());
        found.written = "";
        found.end = "(";
        return found;
      }
    } else if (token == "(" && !is_enclosed && encloses_declarator(cursor)) {
      is_enclosed = true;
    } else if (token.empty() || listed("( ) { ; : , = > final", token)) {
      const char* const end = token.data();
      found.written = start == nullptr ? "" : std::string_view(start, end);
      found.end = is_enclosed && token == ")" ? "(" : token;
      return found;
    }
  }
}

// The cursor stands after the parenthesis that opens a function's parameters.
bool ends_without_body(Cursor cursor) {
  cursor.skip_to(")");
  for (std::string_view token = cursor.next();; token = cursor.next()) {
    if (token == "(") {
      cursor.skip_to(")");
    } else if (token.empty() || listed("; { } : = , )", token)) {
      return token == ";";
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
      if (is_name(token) && !m_cursor.is_in_system_header() && !m_cursor.is_in_source()) {
        note_if_only_declared(before, token);
      }
      if (m_inner_depth == 0) {
        read_at_namespace_scope(before, token);
      }
      before = token;
    }
    // The passes of one source mostly agree.
    for (const Instantiation& instantiation : m_instantiations) {
      if (m_found.instantiations.count(instantiation) < m_instantiations.count(instantiation)) {
        m_found.instantiations.insert(instantiation);
      }
    }
  }

private:
  void follow_braces(std::string_view before, std::string_view token) {
    if (token == "namespace") {
      m_opening = read_declarator(m_cursor).name;
    } else if (token == "{" && m_inner_depth == 0 && (m_opening || before == "\"")) {
      m_namespaces.push_back(m_opening.value_or(namespace_around())); // extern "C" { opens no scope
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

  std::string namespace_around() const { return m_namespaces.empty() ? "" : m_namespaces.back(); }

  // A declaration has a type before the name, where a call has a keyword or an operator.
  void note_if_only_declared(std::string_view before, std::string_view name) {
    const bool follows_type =
        is_name(before) ? !listed("return else throw new", before) : listed("> * & ~", before);
    Cursor ahead = m_cursor;
    std::string_view token = ahead.next();
    if (name == "operator") {
      for (token = ahead.next(); !token.empty() && token != "(";) {
        token = ahead.next();
      }
    }
    if (token == "(" && (follows_type || name == "operator") && ends_without_body(ahead)) {
      m_only_declared.insert(name == "operator" ? operator_name(m_cursor.rest())
                                                : std::string(name));
    }
  }

  void read_at_namespace_scope(std::string_view before, std::string_view token) {
    if (token == "module" && before == "export") {
      m_found.offers_all = true;
    } else if (token == "template" && m_cursor.peek() != "<") {
      if (!listed("extern :: . ->", before)) {
        note_instantiation(read_declarator(m_cursor));
      }
    } else if ((token == "template" || (token == "inline" && before != ">")) &&
               m_cursor.is_in_source()) {
      const Declarator declared = read_declarator(m_cursor);
      const bool is_declared =
          declared.name == declared.scope || m_only_declared.contains(declared.name);
      if (declared.end == "(" && !declared.is_specialization && is_declared) {
        const std::string scope =
            declared.scope.empty() ? namespace_around() : std::string(declared.scope);
        m_found.defined_in_source.insert(formatted("{}::{}", scope, declared.name));
      }
    }
  }

  void note_instantiation(const Declarator& declared) {
    if (declared.end == "(" || declared.is_class) {
      m_instantiations.insert({declared.end != "(", declared.name, std::string(declared.scope),
                               join(split(declared.written, " \t\n"), "")});
    }
  }

  Cursor m_cursor;
  Declarations& m_found;
  std::multiset<Instantiation> m_instantiations;
  Declarations::Names m_only_declared; // the functions that a header of the project has so
  Words m_namespaces;
  std::optional<std::string> m_opening; // the namespace whose brace is to come
  size_t m_inner_depth = 0;             // of the braces of classes and functions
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
      scope.name = operator_name(llvm::StringRef(text).substr(i + name.size()));
      scope.has_arguments =
          scope.has_arguments && contains(text.substr(i + scope.name.size()), "<");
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
