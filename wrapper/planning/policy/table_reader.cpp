#include "planning/policy/table_reader.hpp"

namespace flagman {

void TableReader::table(const Node& node, const Fields& fields, std::string_view required) {
  entries(node, [&](const Node& entry) {
    const Field* field = row_for(entry, std::span(fields));
    if (field == nullptr) {
      return;
    }
    if (const auto* text = std::get_if<std::string*>(&field->target)) {
      **text = string(entry);
    } else if (const auto* texts = std::get_if<Words*>(&field->target)) {
      **texts = strings(entry);
    } else if (const auto* truth = std::get_if<bool*>(&field->target)) {
      **truth = boolean(entry);
    } else if (const auto* for_later = std::get_if<const Node**>(&field->target)) {
      **for_later = &entry;
    } else {
      std::get<Field::Take>(field->target)(entry);
    }
  });
  for (llvm::StringRef rest = required; !rest.empty(); rest = rest.split(' ').second) {
    const std::string_view key = rest.split(' ').first;
    if (std::ranges::find(node, key, &Node::key) == node.end()) {
      complain_at(node.line, node.column, formatted(R"(the key "{}" is required here)", key));
    }
  }
}

void TableReader::entries(const Node& node, llvm::function_ref<void(const Node&)> take) {
  if (expect(node, Node::Kind::table, "a table")) {
    std::ranges::for_each(node, take);
  }
}

void TableReader::each(const Node& node, llvm::function_ref<void(const Node&)> take) {
  if (node.kind == Node::Kind::array) {
    std::ranges::for_each(node, take);
  } else {
    take(node);
  }
}

std::string TableReader::string(const Node& node) {
  if (!expect(node, Node::Kind::string, "text in quotes")) {
    return "";
  }
  if (node.text.empty() || has(node.text, '\0')) {
    complain(node, "this text may not be empty or hold a null character");
  }
  return std::string(node.text);
}

Words TableReader::strings(const Node& node) {
  Words texts;
  each(node, [&](const Node& element) { texts.push_back(string(element)); });
  return texts;
}

std::string TableReader::choice(const Node& node, std::string_view choices) {
  std::string text = lower(string(node));
  if (!listed(choices, text)) {
    complain(node,
             formatted(R"("{}" is not one of: {})", node.text, replace_all(choices, " ", ", ")));
  }
  return text;
}

bool TableReader::boolean(const Node& node) {
  return expect(node, Node::Kind::boolean, "true or false") && node.text == "true";
}

void TableReader::complain(const Node& node, std::string_view message) {
  complain_at(node.line, node.value_column, message);
}

Status TableReader::finish() const {
  return m_fault.empty() ? success() : fail("{}", m_fault);
}

void TableReader::complain_at(uint32_t line, uint32_t column, std::string_view message) {
  if (m_fault.empty()) {
    m_fault = formatted("{}:{}:{}: {}", m_file, std::max(line, 1U), std::max(column, 1U), message);
  }
}

bool TableReader::expect(const Node& node, Node::Kind kind, std::string_view what) {
  if (node.kind != kind) {
    complain(node, node.key.empty() ? formatted("expected {}", what)
                                    : formatted(R"("{}" takes {})", node.key, what));
  }
  return node.kind == kind;
}

} // namespace flagman
