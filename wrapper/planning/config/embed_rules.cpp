// The build step that turns rules/ into constant Node trees.
//
// usage: embed_rules OUTPUT.cpp SOURCE_ROOT FILE...

#include "planning/policy/document.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

std::string literal(std::string_view text) {
  return formatted(R"(R"toml({})toml"sv)", text);
}

// The initialiser for `node`. The arrays of its descendants are added to `arrays` first.
std::string initialiser(const Node& node, Words& arrays) {
  std::string children;
  for (const Node& child : node) {
    children += "  " + initialiser(child, arrays) + ",\n";
  }
  std::string first = "nullptr";
  if (node.count > 0) {
    first = formatted("nodes_{}", arrays.size());
    arrays.push_back(formatted("constexpr Node {}[] = {{\n{}}};\n", first, children));
  }
  return formatted("{{Node::Kind{{{}}}, {}, {}, {}, {}, {}, {}, {}}}", static_cast<int>(node.kind),
                   literal(node.key), literal(node.text), node.line, node.column, node.value_column,
                   first, node.count);
}

Status embed(const std::string& output, std::string_view root, std::span<const std::string> names) {
  Words arrays;
  std::string files;
  for (const std::string& name : names) {
    const std::string text = TRY(read_file(join_path(root, name)));
    const Document document = TRY(Document::parse(text, name));
    const std::string tree = initialiser(document.root, arrays);
    files += formatted("  {{{}, &root_{}}},\n", literal(name), arrays.size());
    arrays.push_back(formatted("constexpr Node root_{} = {};\n", arrays.size(), tree));
  }
  return write_file(
      output, formatted("#include \"planning/policy/document.hpp\"\n"
                        "using namespace std::string_view_literals;\n"
                        "namespace flagman {{\n{}"
                        "constexpr BuiltinFile files[] = {{\n{}}};\n"
                        "std::span<const BuiltinFile> builtin_files() {{ return files; }}\n}}\n",
                        join(arrays, ""), files));
}

} // namespace
} // namespace flagman

int main(int argc, char** argv) {
  using namespace flagman;
  const Words words(argv, argv + argc);
  if (Status status = words.size() > 3
                          ? embed(words[1], words[2], std::span(words).subspan(3))
                          : fail("usage: embed_rules OUTPUT.cpp SOURCE_ROOT FILE...")) {
    report_error(take_failure(std::move(status)).message);
    return k_exit_bad_input;
  }
  return 0;
}
