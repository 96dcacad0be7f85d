// Keeps the files of a build safe while trials overwrite them, with two backups:
//
//   before/   the files as they were found
//   base/     the same once the build has been brought up to date, which each trial starts from
//
// At every moment, whatever a trial has changed is out of date to the build tool, or is made from
// something that is. A kill therefore leaves a build whose next ordinary run is right, and that is
// why the order of the steps in each function here matters.
#pragma once

#include "inspecting/bisect/backup.hpp"
#include "inspecting/bisect/build_graph.hpp"

namespace flagman {

using Steps = std::vector<const Record*>;

class BuildFiles {
public:
  // The backups go into `directory`.
  BuildFiles(const std::string& directory, const BuildGraph& graph);

  const Backup& before() const { return m_before; }
  const Backup& base() const { return m_base; }

  // These two keep what no launcher would, since no compiler's command names it as its output.
  Status keep_as_found() const;
  Status keep_as_base(const std::string& root);

  // Undoes the last trial, and has the build tool find `steps` out of date.
  Status prepare_for(const Steps& steps);
  // For one of those steps that the build tool did not run after all.
  Status undo(const Record& step) const;

  // Puts all files back with their dates. The build must first have been made without a trial.
  Status restore() const;
  // Puts all files back at any time. What is linked gets its bytes but not its date, so that the
  // next build makes it again, and with it whatever flagman cannot see being made from it.
  Status retreat() const;
  void drop_backups() const;

private:
  Status put_back(const Backup& backup, const Words& except = {}) const;
  Status outdate(const std::string& path) const;
  Words changed_objects() const;

  const BuildGraph& m_graph;
  Backup m_before;
  Backup m_base;
  Words m_changed_links; // the outputs of the links whose commands the last trial changed
  std::set<std::string> m_made_by_ninja;
};

} // namespace flagman
