// Which of a build's objects and libraries go into which of its libraries and programs.
//
// A library goes by several paths, versions and symbolic links, and a log may come from a machine
// whose files are not here. So libraries are matched by name, and only objects by path.
#pragma once

#include "planning/toolchain/facts.hpp"

#include <set>

namespace flagman {

// The input of a link that nobody saw, which may have read anything.
inline constexpr std::string_view k_any_input = "*";

// All paths are absolute.
class LinkGraph {
public:
  // An archive, a shared library or a program.
  struct Product {
    std::string path;
    Words inputs; // paths, and the file names that a -l may stand for
  };
  // An object of the build that has the name of an archive's member.
  struct Member {
    std::string object;
    bool has_namesakes = false;
    bool has_members_size = false;
  };

  void add_object(const std::string& path);
  void add(Product product);
  void add_link(std::string output, const Command& command, std::string_view directory,
                Facts& facts);

  // In the order in which they were added.
  const std::vector<Product>& products() const { return m_products; }
  // Those that a link may mean by `input`.
  std::vector<const Product*> products_named(std::string_view input) const;
  // An archiver leaves no record, so this reads the archive.
  std::vector<Member> members_of(const std::string& archive) const;
  // The products that hold any of `files`, directly or through others.
  std::set<std::string> made_from(const Words& files) const;

private:
  std::multimap<std::string, std::string, std::less<>> m_objects; // by their file names
  std::vector<Product> m_products;
  std::multimap<std::string, size_t, std::less<>> m_by_input_name;
};

} // namespace flagman
