// Finds the objects of a recorded build that were made without flagman.
#pragma once

#include "audit/finding.hpp"
#include "audit/input.hpp"

#include <unordered_set>

namespace flagman {

class BypassCheck {
public:
  // Evidence that the record's output was made again after it; empty when it was not.
  std::string take(const Record& record, const std::string& output);

  // The objects within the build that no record explains: those of CMake's targets, and `linked`.
  std::vector<Location> unrecorded(const Input& input, Words linked) const;

private:
  std::unordered_set<uint64_t> m_outputs;
};

} // namespace flagman
