// Reads the tables of a rule file, with messages that give the file, line and column.
#pragma once

#include "planning/policy/document.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace flagman {

struct Origin {
  std::string file;
  uint32_t line = 0;

  std::string text() const { return formatted("{}:{}", file, line); }
};

// Only the first fault is kept, and reading goes on with empty values, so that code which reads a
// table need not check after each key.
class TableReader {
public:
  explicit TableReader(std::string_view file) : m_file(file) {}

  // Calls `take` for each key of the table. A key that is not among `keys`, which are separated by
  // spaces, is a fault, and so is the lack of one in `required`.
  void table(const Node& node, std::string_view keys, std::string_view required,
             llvm::function_ref<void(const Node& entry)> take);
  // For a table whose keys the author chooses.
  void entries(const Node& node, llvm::function_ref<void(const Node& entry)> take);
  // Calls `take` for each element of a list, or once for a value that is not a list.
  static void each(const Node& node, llvm::function_ref<void(const Node& element)> take);

  std::string string(const Node& node);
  // Stores the string in the target that has the node's key.
  void string_into(const Node& node,
                   std::initializer_list<std::pair<std::string_view, std::string*>> targets);
  // One string or a list of them.
  Words strings(const Node& node);
  // One of `choices`, in any letter case.
  std::string choice(const Node& node, std::string_view choices);
  bool boolean(const Node& node);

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
