#include "state/nesting.hpp"

#include "planning/command/quoting.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flagman {
namespace {

constexpr std::string_view k_marker = "FLAGMAN_INVOCATION";

} // namespace

Nesting Nesting::inherited() {
  const Words words = split_shell_words(variable(k_marker));
  Nesting nesting;
  if (words.size() >= 3 && llvm::to_integer(words[0], nesting.depth, 10)) {
    nesting.below_nvcc = words[1] == "nvcc";
    nesting.report = words[2];
    nesting.chain.assign(words.begin() + 3, words.end());
  }
  return nesting;
}

VariableEdits Nesting::variables() const {
  Words words = {std::to_string(depth), below_nvcc ? "nvcc" : "direct", report};
  append(words, chain);
  return {{std::string(k_marker), shell_line(words)}};
}

// nvcc exports the variables of its profile to every step.
bool called_by_bare_nvcc() {
  return find_variable("_HERE_") && find_variable("_TARGET_SIZE_");
}

} // namespace flagman
