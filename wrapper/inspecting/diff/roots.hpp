// The directories that stand for each other in two builds of one project.
#pragma once

#include "support/text.hpp"

namespace flagman {

class Roots {
public:
  using PathPair = std::pair<std::string_view, std::string_view>;

  void add(std::string_view a, std::string_view b);
  // Adds the two directories that most of these pairs of files differ by.
  void add_likeliest(std::span<const PathPair> files);

  // `text` with each root of either build replaced by a name that is the same for both.
  std::string hide_in(std::string_view text) const;

  // Each directory with its name, such as "<root1>", the longest first.
  const std::vector<std::pair<std::string, std::string>>& names() const { return m_names; }

private:
  std::vector<std::pair<std::string, std::string>> m_names;
  size_t m_count = 0;
};

} // namespace flagman
