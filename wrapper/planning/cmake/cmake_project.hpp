// What a CMake build makes today, read from the files that its generator wrote.
//
// Records and objects outlive a source that leaves the project, and a target that was never built
// has neither. Only build.ninja, or each target's files under make, tell these cases apart.
#pragma once

#include "support/text.hpp"

#include <map>
#include <unordered_set>

namespace flagman {

class CMakeProject {
public:
  // One compile or link. Both paths are absolute.
  struct Product {
    std::string output;
    std::string input; // the source, or a link's first object
    bool is_link = false;
  };

  // `root` is the directory of CMakeCache.txt.
  explicit CMakeProject(std::string root);

  const std::string& root() const { return m_root; }
  const std::vector<Product>& products() const { return m_products; }
  // Whether nothing in the project writes this file. False when the generator's files are missing.
  bool has_dropped(std::string_view output) const;

private:
  void read_ninja_file(const std::string& path);
  void read_make_target(const std::string& directory);
  void add_output(std::string_view output);

  std::string m_root;
  std::vector<Product> m_products;
  std::unordered_set<uint64_t> m_outputs; // custom commands' too
};

// The projects of one build: the outer one, and those of its sub-builds.
class CMakeProjects {
public:
  // The nearest at or above `directory`, which is read on first use. Null when there is none.
  const CMakeProject* around(const std::string& directory);
  // Those that around() has found, by their roots.
  const std::map<std::string, CMakeProject>& found() const { return m_projects; }

private:
  std::map<std::string, const CMakeProject*> m_by_directory;
  std::map<std::string, CMakeProject> m_projects;
};

} // namespace flagman
