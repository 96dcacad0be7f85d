// Reads the tables of a rule file, with messages that give the file, line and column.
#pragma once

#include "planning/policy/document.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <algorithm>
#include <functional>
#include <variant>

namespace flagman {

struct Origin {
  std::string file;
  uint32_t line = 0;

  std::string text() const { return formatted("{}:{}", file, line); }
};

// A key that a table may have, and where its value goes.
struct Field {
  using Take = std::function<void(const Node& value)>;

  std::string_view name;
  std::variant<std::string*, Words*, bool*, const Node**, Take> target;
};
using Fields = std::vector<Field>;

// Only the first fault is kept, and reading goes on with empty values, so that code which reads a
// table need not check after each key.
class TableReader {
public:
  explicit TableReader(std::string_view file) : m_file(file) {}

  // A key without a field is a fault, and so is the lack of one of the space-separated `required`.
  void table(const Node& node, const Fields& fields, std::string_view required = "");
  // For a table whose keys the author chooses.
  void entries(const Node& node, llvm::function_ref<void(const Node& entry)> take);
  // Calls `take` for each element of a list, or once for a value that is not a list.
  static void each(const Node& node, llvm::function_ref<void(const Node& element)> take);

  std::string string(const Node& node);
  // One string or a list of them.
  Words strings(const Node& node);
  // One of `choices`, in any letter case.
  std::string choice(const Node& node, std::string_view choices);
  bool boolean(const Node& node);

  // The row whose name is the key of `entry`. Without one, that is a fault and this is null.
  template <typename Row>
  const Row* row_for(const Node& entry, std::span<const Row> rows) {
    if (const auto row = std::ranges::find(rows, entry.key, &Row::name); row != rows.end()) {
      return &*row;
    }
    Words names(rows.size());
    std::ranges::transform(rows, names.begin(), &Row::name);
    complain_at(entry.line, entry.column,
                formatted(R"(unknown key "{}"; the nearest valid key is "{}")", entry.key,
                          nearest(entry.key, names)));
    return nullptr;
  }

  // What was parsed from `node`. A failure is reported where the value stands in the file.
  template <typename Value>
  Value checked(const Node& node, Result<Value> parsed) {
    if (parsed) {
      return std::move(*parsed);
    }
    complain(node, take_failure(parsed.takeError()).message);
    return {};
  }

  Origin origin(const Node& node) const { return {std::string(m_file), node.line}; }
  // A fault in the value of `node`.
  void complain(const Node& node, std::string_view message);
  Status finish() const;

private:
  void complain_at(uint32_t line, uint32_t column, std::string_view message);
  bool expect(const Node& node, Node::Kind kind, std::string_view what);

  std::string_view m_file;
  std::string m_fault;
};

} // namespace flagman
