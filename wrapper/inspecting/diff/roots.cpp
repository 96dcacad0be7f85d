#include "inspecting/diff/roots.hpp"

#include "support/paths.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <map>

namespace flagman {

void Roots::add(std::string_view a, std::string_view b) {
  if (a.size() < 2 || b.size() < 2 || hide_in(a) == hide_in(b)) {
    return;
  }
  // A build in its source tree has one directory where the other has two, and then all three are
  // one.
  const auto known = std::ranges::find_if(
      m_names, [&](const auto& root) { return root.first == a || root.first == b; });
  const std::string name =
      known != m_names.end() ? known->second : formatted("<root{}>", ++m_count);
  m_names.emplace_back(a, name);
  m_names.emplace_back(b, name);
  std::ranges::sort(m_names, std::greater(),
                    [](const auto& root) { return std::pair(root.first.size(), root); });
}

void Roots::add_likeliest(std::span<const PathPair> files) {
  std::map<PathPair, size_t> votes;
  for (const auto& [file_a, file_b] : files) {
    PathPair roots = {parent_path(file_a), parent_path(file_b)};
    while (file_name(roots.first) == file_name(roots.second) &&
           parent_path(roots.first).size() > 1 && parent_path(roots.second).size() > 1) {
      roots = {parent_path(roots.first), parent_path(roots.second)};
    }
    ++votes[roots];
  }
  if (const auto best =
          std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
      best != votes.end()) {
    add(best->first.first, best->first.second);
  }
}

std::string Roots::hide_in(std::string_view text) const {
  std::string result(text);
  for (const auto& [directory, name] : m_names) {
    for (size_t at = result.find(directory); at != std::string::npos;
         at = result.find(directory, at + 1)) {
      const char next = result[at + directory.size()];
      if (!llvm::isAlnum(next) && !has(std::string_view("._-+"), next)) {
        result.replace(at, directory.size(), name);
      }
    }
  }
  return result;
}

} // namespace flagman
