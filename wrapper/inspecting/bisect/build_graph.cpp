#include "inspecting/bisect/build_graph.hpp"

#include "inspecting/bisect/trial.hpp"
#include "planning/cmake/cmake.hpp"
#include "planning/toolchain/archive.hpp"
#include "planning/toolchain/elf.hpp"
#include "state/journal.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <limits>

namespace flagman {
namespace {

constexpr std::string_view k_any_input = "*";

Command command_of(const Record& record) {
  Facts facts;
  facts.assume({}, record.toolchain);
  return Command::parse(record.asked, facts.dialect_of(record.asked.front()));
}

// How a link may name the file. A library goes by several paths, versions and symbolic links.
std::string input_name(const std::string& path) {
  const std::string_view name = file_name(path);
  if (name.ends_with(".a")) {
    return with_extension(name, "");
  }
  if (name.ends_with(".so") || contains(name, ".so.")) {
    return std::string(name.substr(0, name.rfind(".so")));
  }
  return path;
}

bool lies_in(const std::string& root, std::string_view path) {
  return join_path(path, "").starts_with(join_path(root, ""));
}

} // namespace

Status read_records(const std::string& journal, Records& records) {
  if (file_status(journal)) {
    TRY(read_journal(journal, [&](Record& record) {
      records[record.key()] = record;
      return success();
    }));
  }
  return success();
}

Words outputs_of(const Record& record) {
  if (!record.output.empty()) {
    return {absolute_path(record.directory, record.output)};
  }
  Words objects;
  for (const std::string& source : record.step == Step::compile ? record.sources : Words{}) {
    const std::string name = default_output(Stage::compile, {.path = source});
    objects.push_back(absolute_path(record.directory, name));
  }
  return objects;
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
    } else if (listed(".mod .smod .sub", extension(name)) ||
               listed(".ninja_log .ninja_deps", name)) {
      m_side_files.push_back(path);
    } else if (extension(name) == ".a") {
      m_archives.insert(path);
    } else if ((status.executable || name == "cmake_device_link.o") && !link_target(path)) {
      m_programs.push_back(path);
    }
  }
}

void BuildGraph::add_link(const Record& record) {
  const Command command = command_of(record);
  if (record.output.empty() || !summarize(command).links()) {
    return;
  }
  std::set<std::string>& inputs = m_inputs[outputs_of(record).front()];
  Words libraries;
  Words directories;
  for (const Argument& argument : command.arguments) {
    const std::string path = absolute_path(record.directory, argument.value);
    if (argument.meaning() == Meaning::library_directory) {
      directories.push_back(path);
    } else if (argument.meaning() == Meaning::library) {
      const bool is_file_name = argument.value.starts_with(':');
      libraries.push_back(is_file_name ? std::string(argument.value.substr(1))
                                       : formatted("lib{}.a", argument.value));
      inputs.insert(input_name(libraries.back()));
    } else if (argument.meaning() == Meaning::input ||
               argument.meaning() == Meaning::linker_option) {
      inputs.insert(input_name(path));
      if (path.ends_with(".a")) {
        m_archives.insert(path);
      }
    }
  }
  for (const std::string& directory : directories) {
    for (const std::string& library : libraries) {
      m_archives.insert(join_path(directory, library));
    }
  }
}

// Keeps those of the archives that hold an object of this build.
void BuildGraph::add_archives(const std::string& root) {
  std::multimap<std::string, std::string, std::less<>> objects_by_name;
  for (const auto& [key, record] : m_records) {
    for (const std::string& output : outputs_of(record)) {
      objects_by_name.emplace(file_name(output), output);
    }
  }
  for (const std::string& archive : std::exchange(m_archives, {})) {
    const std::optional<MappedFile> file = optional_of(MappedFile::open(archive));
    if (!file) {
      continue;
    }
    for (const ArchiveMember& member : archive_members(file->bytes())) {
      auto [object, end] = objects_by_name.equal_range(file_name(member.name));
      for (; object != end; ++object) {
        // Elsewhere a name alone proves nothing: the C library has an error.o too.
        if (lies_in(root, archive) ||
            file_status(object->second).value_or(FileStatus{}).size == member.size) {
          m_archives.insert(archive);
          m_inputs[archive].insert(object->second);
        }
      }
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
    const double modified = file_status(path).value_or(FileStatus{}).modified;
    const bool is_of_this_build = modified >= first_compile || modified == k_outdated_time;
    if (is_of_this_build && !m_records.contains(path) && !is_cmake_scratch(path) && is_elf(path)) {
      m_inputs[path].emplace(k_any_input);
    }
  }
}

Words BuildGraph::unrecorded_outputs() const {
  Words paths;
  for (const auto& [path, inputs] : m_inputs) {
    if (!m_records.contains(path)) {
      paths.push_back(path);
    }
  }
  return paths;
}

std::set<std::string> BuildGraph::made_from(const Words& outputs) const {
  std::set<std::string> changed;
  std::ranges::transform(outputs, std::inserter(changed, changed.end()), input_name);
  if (!outputs.empty()) {
    changed.emplace(k_any_input);
  }
  const auto has_changed = [&](const std::string& input) { return changed.contains(input); };
  std::set<std::string> made;
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const auto& [output, inputs] : m_inputs) {
      if (!made.contains(output) && std::ranges::any_of(inputs, has_changed)) {
        made.insert(output);
        changed.insert(input_name(output));
        has_grown = true;
      }
    }
  }
  return made;
}

} // namespace flagman
