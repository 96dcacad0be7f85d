// The headers that each object was made from, as Ninja keeps them once it has deleted the
// dependency file.
//
// .ninja_deps has a line of text, a version, and then entries of 32-bit words. Each starts with its
// size in bytes, whose highest bit tells the two kinds apart:
//
//   clear   a path, padded with null bytes, and a checksum. Paths are numbered from 0
//   set     the number of an output, two words for its date, and the numbers of its inputs
//
// Ninja only appends, so the last entry for an output counts, and the last of all may be cut short.
#pragma once

#include "support/text.hpp"

#include <unordered_map>

namespace flagman {

class NinjaDeps {
public:
  // `bytes` are those of the file in `directory`. Any other format than version 4 has no entries.
  NinjaDeps(std::string_view bytes, std::string_view directory);

  // All paths are absolute. None for an output that has no entry.
  Words inputs_of(const std::string& output) const;

private:
  Words m_paths;
  std::unordered_map<std::string, std::vector<uint32_t>> m_inputs; // by output
};

} // namespace flagman
