#include "planning/nvcc/implied_headers.hpp"

#include "planning/command/includes.hpp"
#include "planning/nvcc/dependencies.hpp"
#include "planning/nvcc/tokens.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// GCC's own keywords, which the standard headers do not all happen to use.
constexpr std::string_view k_keywords =
    "__inline __inline__ __attribute__ __restrict __restrict__ __const__ __signed__ __extension__ "
    "__asm__ __int128";

// The names that some text declares outside any function, class or list of parameters. Keywords and
// the types in those declarations come along.
class Declarations {
public:
  void read(std::string_view text) {
    std::string_view previous;
    for (std::string_view token = take_token(text); !token.empty(); token = take_token(text)) {
      take(token, previous);
      previous = token;
    }
  }

  llvm::StringSet<> all;
  llvm::StringSet<> functions;
  llvm::StringSet<> defined_functions; // those with a body
  llvm::StringSet<> host_functions;    // those that host code may call

private:
  void take(std::string_view token, std::string_view previous) {
    const bool opens_arguments = token == "<" && is_name(previous) && previous != "operator";
    // What a namespace, an enum or extern "C" holds is declared here too.
    const bool opens_scope =
        token == "{" && (m_opens_scope || previous == "\"") && m_function.empty();
    if (m_open == "<" && is_name(token) && listed("class typename", previous)) {
      m_type_parameters.insert(token);
    } else if (m_open == "((" && is_name(token)) {
      m_attributes.insert(token);
    } else if (!m_open.empty() || opens_arguments) {
      skip(token);
    } else if (is_name(token) && !m_type_parameters.contains(token)) {
      all.insert(token);
      m_opens_scope = m_opens_scope || listed("namespace enum", token);
    } else if (opens_scope || token == ";") {
      end_declaration();
    } else if (token == "{") {
      defined_functions.insert(m_function);
      end_declaration();
      skip(token);
    } else if (token == "(") {
      if (m_function.empty() && is_name(previous) && !listed("__attribute__ decltype", previous)) {
        m_function = previous;
        functions.insert(previous);
        if (m_attributes.contains("host") || !m_attributes.contains("device")) {
          host_functions.insert(previous);
        }
      }
      skip(token);
    }
  }

  // Inside parentheses and braces, an angle bracket may be a comparison.
  void skip(std::string_view token) {
    const bool counts_angles = m_open.empty() || m_open.back() == '<';
    if (token == "(" || token == "{" || (token == "<" && counts_angles)) {
      m_open += token;
    } else if (token == ")" || token == "}" || (token == ">" && counts_angles)) {
      m_open.pop_back();
    }
  }

  void end_declaration() {
    m_function = {};
    m_type_parameters.clear();
    m_attributes.clear();
    m_opens_scope = false;
  }

  std::string m_open; // the brackets whose content is being skipped
  std::string_view m_function;
  llvm::StringSet<> m_type_parameters; // of the template that is being declared
  llvm::StringSet<> m_attributes;      // the names in its __attribute__((...))
  bool m_opens_scope = false;
};

class Learner {
public:
  ImpliedHeaders learn(std::string_view text) {
    while (!text.empty()) {
      read_line(take_line(text));
    }
    Declarations cuda;
    Declarations library;
    cuda.read(m_cuda_code);
    library.read(m_library_code);
    for (const llvm::StringRef name : cuda.all.keys()) {
      const bool is_standard = library.all.contains(name) || listed(k_keywords, name);
      const bool is_short_function = cuda.functions.contains(name) && name.size() <= 4;
      if (is_short_function && !cuda.host_functions.contains(name)) {
        continue; // nvcc refuses a call from host code, so all(...) there is the program's own
      }
      if (is_standard ? cuda.defined_functions.contains(name) : is_short_function) {
        m_headers.functions.insert(name);
      } else if (!is_standard) {
        m_headers.names.insert(name);
      }
    }
    return std::move(m_headers);
  }

private:
  void read_line(std::string_view line) {
    if (const std::optional<LineMarker> marker = read_line_marker(line)) {
      follow(*marker);
    } else if (!line.starts_with('#')) {
      (m_in_cuda ? m_cuda_code : m_library_code).append(line).push_back('\n');
    } else if (m_in_cuda) {
      read_directive(line);
    }
  }

  void follow(const LineMarker& marker) {
    if (m_cuda_directory.empty() && file_name(marker.file) == "cuda_runtime.h") {
      m_cuda_directory = join_path(parent_path(marker.file), "");
    }
    m_in_cuda = !m_cuda_directory.empty() && marker.file.starts_with(m_cuda_directory);
    if (!m_in_cuda && marker.enters) {
      m_headers.library_files.insert(marker.file);
      if (!m_included.empty() && !has(m_headers.standard_headers, m_included)) {
        m_headers.standard_headers.push_back(m_included);
      }
    }
    if (marker.enters) {
      m_included.clear();
    }
  }

  void read_directive(std::string_view line) {
    const Words words = split(line, " (");
    if (words.size() < 2) {
      return;
    }
    if (words[0] == "#define") {
      m_headers.names.insert(words[1]);
    } else if (words[0] == "#undef") {
      m_headers.names.erase(words[1]);
    } else if (const Include include = read_include(line); !include.name.empty()) {
      m_included = include.name;
    }
  }

  ImpliedHeaders m_headers;
  std::string m_cuda_directory;
  bool m_in_cuda = false;
  std::string m_included; // by the last directive in one of CUDA's headers
  std::string m_cuda_code;
  std::string m_library_code;
};

} // namespace

ImpliedHeaders ImpliedHeaders::learn(std::string_view text) {
  return Learner().learn(text);
}

// Each line is a letter for the list and then an entry.
std::string ImpliedHeaders::stored() const {
  std::string lines;
  for (const std::string& header : standard_headers) {
    lines += formatted("h{}\n", header);
  }
  for (const auto& [letter, set] :
       {std::pair('l', &library_files), std::pair('n', &names), std::pair('f', &functions)}) {
    for (const llvm::StringRef entry : set->keys()) {
      lines += formatted("{}{}\n", letter, entry.str());
    }
  }
  return lines;
}

ImpliedHeaders ImpliedHeaders::from_stored(std::string_view text) {
  ImpliedHeaders headers;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (line.starts_with('h')) {
      headers.standard_headers.emplace_back(line.substr(1));
    } else if (line.starts_with('l')) {
      headers.library_files.insert(line.substr(1));
    } else if (line.starts_with('n')) {
      headers.names.insert(line.substr(1));
    } else if (line.starts_with('f')) {
      headers.functions.insert(line.substr(1));
    }
  }
  return headers;
}

} // namespace flagman
