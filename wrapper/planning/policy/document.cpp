#include "planning/policy/document.hpp"

#include "planning/policy/toml.hpp"

#include <llvm/ADT/ArrayRef.h>

#include <algorithm>

namespace flagman {
namespace {

// toml++ does not bound the depth that dotted keys reach, and frees its tables recursively.
constexpr long k_max_dots_in_line = 500;

Status check_limits(std::string_view text, std::string_view name) {
  if (text.size() > k_max_rule_file_bytes) {
    return fail("{}: larger than the limit of {} MiB for a rule file", name,
                k_max_rule_file_bytes >> 20);
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return fail("{}:1:1: the file is saved as UTF-16, but TOML has to be UTF-8", name);
  }
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (line.size() > k_max_dots_in_line && std::ranges::count(line, '.') > k_max_dots_in_line) {
      return fail("{}:{}:1: more dots in one line than the limit of {}", name, number,
                  k_max_dots_in_line);
    }
  }
  return success();
}

// No rule file nests deeper, so what lies below is left out and its key reported as unknown.
constexpr int k_max_depth = 12;

Node convert(const toml::node& source, Document& document, int depth) {
  const toml::source_position start = source.source().begin;
  Node node = {.kind = Node::Kind::other,
               .line = start.line,
               .column = start.column,
               .value_column = start.column};
  const auto scalar = [&](Node::Kind kind, llvm::StringRef text) {
    node.kind = kind;
    node.text = text.copy(document.memory);
  };
  llvm::SmallVector<Node, 8> children;
  if (const auto* text = source.as_string()) {
    scalar(Node::Kind::string, text->get());
  } else if (const auto* number = source.as_integer()) {
    scalar(Node::Kind::integer, std::to_string(number->get()));
  } else if (const auto* truth = source.as_boolean()) {
    scalar(Node::Kind::boolean, truth->get() ? "true" : "false");
  } else if (const auto* date = source.as_date()) {
    scalar(Node::Kind::date,
           formatted("{:04}-{:02}-{:02}", date->get().year, date->get().month, date->get().day));
  } else if (const auto* array = source.as_array(); array != nullptr && depth < k_max_depth) {
    node.kind = Node::Kind::array;
    for (const toml::node& element : *array) {
      children.push_back(convert(element, document, depth + 1));
    }
  } else if (const auto* table = source.as_table(); table != nullptr && depth < k_max_depth) {
    node.kind = Node::Kind::table;
    for (const auto& [key, value] : *table) {
      Node& child = children.emplace_back(convert(value, document, depth + 1));
      child.key = llvm::StringRef(key.str()).copy(document.memory);
      child.line = key.source().begin.line;
      child.column = key.source().begin.column;
    }
    std::ranges::sort(children, {},
                      [](const Node& child) { return std::pair(child.line, child.column); });
  }
  if (!children.empty()) {
    node.count = children.size();
    node.first = llvm::ArrayRef<Node>(children).copy(document.memory).data();
  }
  return node;
}

} // namespace

Result<Document> Document::parse(std::string_view text, std::string_view name) {
  TRY_STATUS(check_limits(text, name));
  const toml::parse_result parsed = toml::parse(text);
  if (!parsed) {
    const toml::source_position where = parsed.error().source().begin;
    return fail("{}:{}:{}: {}", name, where.line, where.column, parsed.error().description());
  }
  Document document;
  document.root = convert(parsed.table(), document, 0);
  return document;
}

} // namespace flagman
