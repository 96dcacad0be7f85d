#include "state/link_graph.hpp"

#include "planning/toolchain/archive.hpp"
#include "planning/toolchain/link_inputs.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <llvm/ADT/STLExtras.h>

namespace flagman {
namespace {

// "libm.so" for /lib/libm.so.6, and the whole path of what is no library.
std::string_view input_name(std::string_view path) {
  const std::string_view name = file_name(path);
  if (const size_t version = name.find(".so."); version != std::string_view::npos) {
    return name.substr(0, version + 3);
  }
  return name.ends_with(".a") || name.ends_with(".so") ? name : path;
}

} // namespace

void LinkGraph::add_object(const std::string& path) {
  m_objects.emplace(file_name(path), path);
}

void LinkGraph::add(Product product) {
  m_by_input_name.emplace(input_name(product.path), m_products.size());
  m_products.push_back(std::move(product));
}

void LinkGraph::add_link(std::string output, const Command& command, std::string_view directory,
                         Facts& facts) {
  const LinkLine line = read_link_line(command, directory, facts);
  Words inputs;
  for (const auto& [names, is_searched] : line.inputs) {
    for (const std::string& name : names) {
      // Only an archive has to be found, for its members.
      std::string path = name;
      if (is_searched) {
        path = name.ends_with(".so") ? "" : find_library({name}, line, directory, facts);
      }
      inputs.push_back(path.empty() ? name : absolute_path(directory, path));
    }
  }
  add({std::move(output), std::move(inputs)});
}

std::vector<const LinkGraph::Product*> LinkGraph::products_named(std::string_view input) const {
  std::vector<const Product*> found;
  for (const auto& entry : llvm::make_range(m_by_input_name.equal_range(input_name(input)))) {
    found.push_back(&m_products[entry.second]);
  }
  return found;
}

std::vector<LinkGraph::Member> LinkGraph::members_of(const std::string& archive) const {
  const std::optional<MappedFile> file = optional_of(MappedFile::open(archive));
  std::vector<Member> found;
  for (const ArchiveMember& member : archive_members(file ? file->bytes() : "")) {
    const auto objects = llvm::make_range(m_objects.equal_range(file_name(member.name)));
    for (const auto& [name, path] : objects) {
      const bool has_size = file_status(path).value_or(FileStatus{}).size == member.size;
      found.push_back({path, !llvm::hasSingleElement(objects), has_size});
    }
  }
  return found;
}

std::set<std::string> LinkGraph::made_from(const Words& files) const {
  std::set<std::string_view> changed;
  for (const std::string& file : files) {
    changed.insert({input_name(file), k_any_input});
  }
  const auto has_changed = [&](const std::string& input) {
    return changed.contains(input_name(input));
  };
  std::set<std::string> made;
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const auto& [path, inputs] : m_products) {
      if (!made.contains(path) && llvm::any_of(inputs, has_changed)) {
        made.insert(path);
        changed.insert(input_name(path));
        has_grown = true;
      }
    }
  }
  return made;
}

} // namespace flagman
