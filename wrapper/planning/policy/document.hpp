// A TOML file as a plain tree that knows where each value was written.
//
// Built-in files are turned into such trees when flagman is built, so a launch does not parse them.
#pragma once

#include "support/error.hpp"

#include <llvm/Support/Allocator.h>

namespace flagman {

struct Node {
  enum class Kind : uint8_t { table, array, string, integer, boolean, date, other };

  Kind kind = Kind::table;
  std::string_view key;  // empty within an array
  std::string_view text; // of anything but a table or an array
  uint32_t line = 0;
  uint32_t column = 0; // of the key, or of the value when it has none
  uint32_t value_column = 0;
  const Node* first = nullptr; // the children, in the order they were written
  size_t count = 0;

  const Node* begin() const { return first; }
  const Node* end() const { return first + count; }
};

constexpr size_t k_max_rule_file_bytes = size_t{1} << 20;

// Owns the nodes of one parsed file.
struct Document {
  // Messages start with "NAME:LINE:COLUMN:".
  static Result<Document> parse(std::string_view text, std::string_view name);

  Node root;
  llvm::BumpPtrAllocator memory;
};

struct BuiltinFile {
  std::string_view name; // "rules/machines/frontier.toml"
  const Node* root;
};

// In order of name.
std::span<const BuiltinFile> builtin_files();

} // namespace flagman
