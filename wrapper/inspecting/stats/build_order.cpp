#include "inspecting/stats/build_order.hpp"

#include "state/footprint.hpp"
#include "state/fortran_modules.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace flagman {
namespace {

// All but a link's inputs and the modules of a CMake target.
Words files_read_by(const Record& record, const Command& command) {
  Words files = record.sources;
  for (const auto& [path, digest] : record.freshness.inputs) {
    files.push_back(path);
  }
  for (const Argument& argument : command.arguments) {
    if (argument.meaning() == Meaning::forced_include) {
      for (const std::string_view precompiled : {"", ".gch", ".pch"}) {
        files.push_back(formatted("{}{}", argument.value, precompiled));
      }
    }
  }
  for (std::string& file : files) {
    file = absolute_path(record.directory, file);
  }
  return files;
}

std::string module_in(std::string_view directory, const std::string& name) {
  return absolute_path(directory, name + ".mod");
}

} // namespace

void BuildOrder::add(const Record& record, const Command& command, Facts& facts) {
  Needs needs = {record.start, record.wall_seconds, files_read_by(record, command)};
  const Words outputs = outputs_of(record);
  for (const std::string& output : outputs) {
    m_makers[output] = m_commands.size();
    m_links.add_object(output);
  }
  for (const RecordedOutput& output : record.freshness.outputs) {
    m_makers[output.path] = m_commands.size();
  }
  if (!record.output.empty() && summarize(command).links()) {
    m_links.add_link(outputs.front(), command, record.directory, facts);
  }
  if (record.step == Step::compile && record.language == name_of(Language::fortran)) {
    add_modules(record, command, needs);
  }
  m_commands.push_back(std::move(needs));
}

// The records of a CMake target name no modules, so the sources have to tell.
void BuildOrder::add_modules(const Record& record, const Command& command, Needs& needs) {
  const std::string own_directory = module_directory(command, record.directory);
  for (const std::string& name : record.sources) {
    const std::string source = absolute_path(record.directory, name);
    const ModuleStatements statements = module_statements_in(source, command, record.directory);
    for (const auto& [module, is_conditional] : statements.defined) {
      // Inside an #if it may be a stub for another file's module.
      if (!is_conditional || !maker_of(module_in(own_directory, module))) {
        m_makers[module_in(own_directory, module)] = m_commands.size();
      }
    }
    for (const std::string& module : statements.maybe_used) {
      if (!statements.defined.contains(module)) {
        needs.modules[module] |= statements.surely_used.contains(module);
      }
    }
    const Family family = record.toolchain.compiler.family;
    append(needs.module_directories,
           module_path(command, family, record.directory, source).directories);
  }
}

std::optional<size_t> BuildOrder::maker_of(const std::string& path) const {
  const auto found = m_makers.find(path);
  return found == m_makers.end() ? std::nullopt : std::optional(found->second);
}

std::optional<size_t> BuildOrder::maker_of_input(const std::string& input) const {
  if (const std::optional<size_t> maker = maker_of(input)) {
    return maker;
  }
  // A library also goes by its symbolic links, and by its name alone after -l.
  const std::vector<const LinkGraph::Product*> named = m_links.products_named(input);
  if (named.size() == 1) {
    return maker_of(named.front()->path);
  }
  return named.empty() ? std::nullopt : maker_of(real_path(input));
}

std::vector<size_t> BuildOrder::makers_for(const Needs& needs) const {
  std::vector<size_t> makers;
  for (const std::string& file : needs.files) {
    if (const std::optional<size_t> maker = maker_of(file)) {
      makers.push_back(*maker);
    }
  }
  for (const auto& [module, is_sure] : needs.modules) {
    std::optional<size_t> maker;
    for (size_t i = 0; !maker && i < needs.module_directories.size(); ++i) {
      maker = maker_of(module_in(needs.module_directories[i], module));
    }
    // A use that an #if may hide counts only if the build did wait.
    if (maker &&
        (is_sure || m_commands[*maker].start + m_commands[*maker].seconds <= needs.start)) {
      makers.push_back(*maker);
    }
  }
  return makers;
}

std::vector<size_t> BuildOrder::makers_of_members(const std::string& archive) const {
  std::vector<size_t> makers;
  for (const LinkGraph::Member& member : m_links.members_of(archive)) {
    // A name alone proves nothing: the C library has an error.o too.
    if (member.has_members_size) {
      makers.push_back(m_makers.at(member.object));
    }
  }
  return makers;
}

std::vector<ScheduledStep> BuildOrder::steps() const {
  std::vector<ScheduledStep> steps;
  steps.reserve(m_commands.size());
  for (const Needs& needs : m_commands) {
    steps.push_back({needs.seconds, needs.start, makers_for(needs)});
  }
  std::map<std::string, size_t> archives;
  for (const auto& [output, inputs] : m_links.products()) {
    const size_t link = m_makers.at(output);
    for (const std::string& input : inputs) {
      if (const std::optional<size_t> maker = maker_of_input(input)) {
        steps[link].needs.push_back(*maker);
      } else if (input.starts_with('/') && input.ends_with(".a")) {
        const auto [archive, is_new] = archives.try_emplace(input, steps.size());
        if (is_new) {
          steps.push_back({.needs = makers_of_members(input)});
        }
        steps[link].needs.push_back(archive->second);
      }
    }
  }
  // A command may read what it writes itself, such as its own modules.
  for (size_t i = 0; i < steps.size(); ++i) {
    std::erase(steps[i].needs, i);
  }
  return steps;
}

} // namespace flagman
