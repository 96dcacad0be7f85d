#include "inspecting/workbench/build_graph.hpp"

#include "inspecting/workbench/redating.hpp"
#include "planning/cmake/cmake.hpp"
#include "planning/toolchain/disk_facts.hpp"
#include "planning/toolchain/elf.hpp"
#include "state/journal.hpp"
#include "state/outdating.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <limits>

namespace flagman {

Status read_records(const std::string& journal, Records& records) {
  if (file_status(journal)) {
    TRY(read_journal(journal, [&](Record& record) {
      records[record.key()] = record;
      return success();
    }));
  }
  return success();
}

std::string ninja_intermediate_of(const Record& record) {
  if (record.sources.size() != 1 || !is_ninja_fortran_intermediate(record.sources.front())) {
    return "";
  }
  return absolute_path(record.directory, record.sources.front());
}

BuildGraph::BuildGraph(const std::string& root, Records records) : m_records(std::move(records)) {
  scan(root, true);
  std::set<std::string> other_directories;
  for (const auto& [key, record] : m_records) {
    add_link(record);
    other_directories.insert(record.directory);
    for (const std::string& output : outputs_of(record)) {
      m_links.add_object(output);
      other_directories.emplace(parent_path(output));
    }
  }
  for (const std::string& directory : other_directories) {
    if (!lies_in(root, directory)) {
      scan(directory, false);
    }
  }
  add_archives(root);
  add_unrecorded_links();
}

void BuildGraph::scan(const std::string& directory, bool recursively) {
  for (const std::string& name : list_directory(directory)) {
    const std::string path = join_path(directory, name);
    const FileStatus status = file_status(path).value_or(FileStatus{});
    if (status.type == FileStatus::Type::directory) {
      if (recursively && !listed(".flagman .git", name) && !link_target(path)) {
        scan(path, true);
      }
    } else if (listed(".ninja_log .ninja_deps", name)) {
      m_ninja_logs.push_back(path);
    } else if (extension(name) == ".a") {
      m_archives.insert(path);
    } else if ((status.executable || name == "cmake_device_link.o") && !link_target(path)) {
      m_programs.push_back(path);
    }
  }
}

void BuildGraph::add_link(const Record& record) {
  DiskFacts facts;
  facts.recall(record.environment, record.toolchain);
  const Command command = Command::parse(record.asked, facts.dialect_of(record.asked.front()));
  if (record.output.empty() || !summarize(command).links()) {
    return;
  }
  m_links.add_link(outputs_of(record).front(), command, record.directory, facts);
  for (const std::string& input : m_links.products().back().inputs) {
    if (input.starts_with('/') && input.ends_with(".a")) {
      m_archives.insert(input);
    }
  }
}

// Adds those of the archives that hold an object of this build.
void BuildGraph::add_archives(const std::string& root) {
  for (const std::string& archive : m_archives) {
    Words objects;
    for (const LinkGraph::Member& member : m_links.members_of(archive)) {
      // Elsewhere a name alone proves nothing: the C library has an error.o too.
      if (lies_in(root, archive) || member.has_members_size) {
        objects.push_back(member.object);
      }
    }
    if (!objects.empty()) {
      m_links.add({archive, std::move(objects)});
    }
  }
}

// A program that is older than the build came with the sources. One that is older than any real
// file was put out of date by a search that did not end.
void BuildGraph::add_unrecorded_links() {
  double first_compile = std::numeric_limits<double>::max();
  for (const auto& [key, record] : m_records) {
    first_compile = std::min(first_compile, record.start);
  }
  for (const std::string& path : m_programs) {
    const double modified = date_of(path);
    const bool is_of_this_build = modified >= first_compile || modified == k_outdated_time;
    if (is_of_this_build && !m_records.contains(path) && !is_cmake_scratch(path) && is_elf(path)) {
      m_links.add({path, {std::string(k_any_input)}});
    }
  }
}

std::vector<std::pair<std::string, const Record*>> BuildGraph::objects() const {
  std::vector<std::pair<std::string, const Record*>> found;
  for (const auto& [key, record] : m_records) {
    for (const std::string& output : outputs_of(record)) {
      if (record.step == Step::compile && !is_linked(output)) {
        found.emplace_back(output, &record);
      }
    }
  }
  return found;
}

Words BuildGraph::possible_products() const {
  Words paths;
  std::ranges::transform(m_links.products(), std::back_inserter(paths), &LinkGraph::Product::path);
  return paths;
}

std::set<std::string> BuildGraph::products_on_record() const {
  std::set<std::string> paths;
  for (const auto& [path, inputs] : m_links.products()) {
    const auto record = m_records.find(path);
    if (record == m_records.end()) {
      continue;
    }
    const Footprint& footprint = record->second.freshness;
    const bool was_typed = footprint.run.empty() && !footprint.plan.empty();
    if (!was_typed || !record->second.is_link()) {
      paths.insert(path);
      std::ranges::copy_if(inputs, std::inserter(paths, paths.end()),
                           [&](const std::string& input) { return m_archives.contains(input); });
    }
  }
  return paths;
}

bool BuildGraph::is_linked_by_a_tool(const std::string& path) const {
  const auto record = m_records.find(path);
  return record != m_records.end() && record->second.is_link() &&
         !record->second.freshness.root.empty();
}

bool BuildGraph::is_compiled_whole(const std::string& path) const {
  const auto record = m_records.find(path);
  return record != m_records.end() && record->second.step == Step::compile && is_linked(path);
}

Words BuildGraph::inputs_of(const std::string& product) const {
  for (const LinkGraph::Product* named : m_links.products_named(product)) {
    if (named->path == product) {
      return named->inputs;
    }
  }
  return {};
}

bool BuildGraph::holds_another_product(const std::string& product) const {
  return std::ranges::any_of(inputs_of(product), [&](const std::string& input) {
    return !m_links.products_named(input).empty();
  });
}

// The last to be compiled is the one on which the fewest others depend.
Words BuildGraph::sample_of(const std::string& product) const {
  std::map<double, std::string> by_start;
  for (const std::string& input : inputs_of(product)) {
    const auto record = m_records.find(input);
    if (record != m_records.end() && record->second.step == Step::compile) {
      by_start[record->second.start] = input;
    }
  }
  return by_start.empty() ? Words{} : Words{by_start.rbegin()->second};
}

// A program holds a main function, and a library's objects lie in a directory of their own.
Words BuildGraph::program_samples() const {
  Words samples;
  std::map<std::string, std::pair<double, std::string>> latest; // by directory
  for (const auto& entry : objects()) {
    const std::string& object = entry.first;
    auto& last = latest[std::string(parent_path(object))];
    last = std::max(last, std::pair(entry.second->start, object));
    each_defined_symbol(object, [&](std::string_view symbol) {
      if (listed("main MAIN__", symbol)) {
        samples.push_back(object);
      }
    });
  }
  for (const auto& [directory, last] : latest) {
    samples.push_back(last.second);
  }
  return samples;
}

bool BuildGraph::is_linked(const std::string& path) const {
  return std::ranges::any_of(m_links.products_named(path),
                             [&](const auto* product) { return product->path == path; });
}

} // namespace flagman
