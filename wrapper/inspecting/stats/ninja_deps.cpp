#include "inspecting/stats/ninja_deps.hpp"

#include "support/paths.hpp"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Endian.h>

namespace flagman {
namespace {

constexpr size_t k_word_size = sizeof(uint32_t);
constexpr uint32_t k_lists_inputs = uint32_t{1} << 31;

// 0 at the end.
uint32_t take_number(llvm::StringRef& bytes) {
  const uint32_t number =
      bytes.size() < k_word_size ? 0 : llvm::support::endian::read32le(bytes.data());
  bytes = bytes.substr(k_word_size);
  return number;
}

} // namespace

NinjaDeps::NinjaDeps(std::string_view bytes, std::string_view directory) {
  llvm::StringRef rest = bytes;
  if (!rest.consume_front("# ninjadeps\n") || take_number(rest) != 4) {
    return;
  }
  while (!rest.empty()) {
    const uint32_t head = take_number(rest);
    const size_t size = head & ~k_lists_inputs;
    if (size < k_word_size || size > rest.size()) {
      return;
    }
    llvm::StringRef entry = rest.take_front(size);
    rest = rest.drop_front(size);
    if ((head & k_lists_inputs) == 0) {
      m_paths.push_back(absolute_path(directory, entry.drop_back(k_word_size).rtrim('\0')));
    } else if (const uint32_t output = take_number(entry); output < m_paths.size()) {
      std::vector<uint32_t>& inputs = m_inputs[m_paths[output]];
      inputs.clear();
      for (entry = entry.substr(2 * k_word_size); !entry.empty();) {
        inputs.push_back(take_number(entry));
      }
    }
  }
}

Words NinjaDeps::inputs_of(const std::string& output) const {
  Words paths;
  if (const auto found = m_inputs.find(output); found != m_inputs.end()) {
    for (const uint32_t number : found->second) {
      if (number < m_paths.size()) {
        paths.push_back(m_paths[number]);
      }
    }
  }
  return paths;
}

} // namespace flagman
