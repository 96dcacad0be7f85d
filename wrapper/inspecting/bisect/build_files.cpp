#include "inspecting/bisect/build_files.hpp"

#include "inspecting/bisect/trial.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// What Ninja and the launcher write beside a Fortran object, in the order for putting them back.
Words companions_of(const Record& record) {
  const std::string intermediate = ninja_intermediate_of(record);
  if (intermediate.empty()) {
    return {};
  }
  return {outputs_of(record).front() + ".ddi", intermediate + ".flagman", intermediate};
}

// Each line has three times, the output, and a digest of its command, with tabs between them.
std::set<std::string> outputs_in_ninja_log(const std::string& root) {
  const std::string log = read_file_or_empty(join_path(root, ".ninja_log"));
  std::set<std::string> outputs;
  for (const std::string& line : split(log, "\n")) {
    if (const Words fields = split(line, "\t"); fields.size() == 5) {
      outputs.insert(absolute_path(root, fields[3]));
    }
  }
  return outputs;
}

} // namespace

BuildFiles::BuildFiles(const std::string& directory, const BuildGraph& graph)
    : m_graph(graph), m_before(join_path(directory, "before")),
      m_base(join_path(directory, "base")) {}

Status BuildFiles::keep_as_found() const {
  TRY_STATUS(m_before.keep(m_graph.side_files()));
  return m_before.keep(m_graph.unrecorded_outputs());
}

Status BuildFiles::keep_as_base(const std::string& root) {
  m_made_by_ninja = outputs_in_ninja_log(root);
  return m_base.keep(m_graph.side_files());
}

// Each is followed by its companions.
Words BuildFiles::changed_objects() const {
  Words paths;
  for (const auto& [key, record] : m_graph.records()) {
    for (const std::string& output : outputs_of(record)) {
      const bool is_object = record.step == Step::compile && !m_graph.is_linked(output);
      if (is_object && m_base.has_changed(output)) {
        paths.push_back(output);
        append(paths, companions_of(record));
      }
    }
  }
  return paths;
}

Status BuildFiles::prepare_for(const Steps& steps) {
  const Words to_undo = changed_objects();
  Words to_make = std::exchange(m_changed_links, {});
  for (const Record* step : steps) {
    for (const std::string& output : outputs_of(*step)) {
      to_make.push_back(output);
      if (m_graph.is_linked(output)) {
        m_changed_links.push_back(output);
      }
    }
  }

  Words changing = to_undo;
  append(changing, to_make);
  for (const std::string& path : m_graph.made_from(changing)) {
    TRY_STATUS(outdate(path));
  }
  TRY_STATUS(m_base.put_back(m_graph.side_files()));
  TRY_STATUS(m_base.put_back(to_undo));
  for (const Record* step : steps) {
    TRY_STATUS(m_base.keep(companions_of(*step)));
    TRY_STATUS(outdate(ninja_intermediate_of(*step)));
  }
  for (const std::string& path : to_make) {
    TRY_STATUS(outdate(path));
  }
  return success();
}

Status BuildFiles::undo(const Record& step) const {
  TRY_STATUS(m_base.put_back(outputs_of(step)));
  return m_base.put_back(companions_of(step));
}

Status BuildFiles::restore() const {
  TRY_STATUS(put_back(m_base));
  return put_back(m_before);
}

void BuildFiles::drop_backups() const {
  remove_tree(m_before.directory());
  remove_tree(m_base.directory());
}

Status BuildFiles::retreat() const {
  Words linked;
  for (const std::string& path : m_base.paths()) {
    // A program that no record names is unknown to the graph while a trial has it removed.
    if (m_graph.is_linked(path) ||
        (!m_graph.records().contains(path) && m_base.holds_program(path))) {
      linked.push_back(path);
    }
  }
  TRY_STATUS(m_before.keep(linked, &m_base));
  TRY_STATUS(m_before.put_back(linked, k_outdated_time));
  TRY_STATUS(put_back(m_base, linked));
  TRY_STATUS(put_back(m_before, linked));
  remove_tree(m_base.directory());
  return success();
}

// An object that is put back looks up to date, so what describes it has to be back already.
Status BuildFiles::put_back(const Backup& backup, const Words& except) const {
  Words paths = m_graph.side_files();
  Words kept = backup.paths();
  std::ranges::partition(kept, std::not_fn(is_ninja_fortran_intermediate));
  append(paths, kept);
  std::erase_if(paths, [&](const std::string& path) { return has(except, path); });
  TRY_STATUS(backup.put_back(paths));
  backup.remove_new_files();
  return success();
}

// Ninja may go by its log rather than by a file's date, but it never overlooks a missing file.
Status BuildFiles::outdate(const std::string& path) const {
  if (!is_regular_file(path)) {
    return success();
  }
  TRY_STATUS(m_base.keep({path}));
  if (m_made_by_ninja.contains(path)) {
    remove_file(path);
    return success();
  }
  return touch_file(path, k_outdated_time);
}

} // namespace flagman
