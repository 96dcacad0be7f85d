// Keeps the files of a build safe while trials overwrite them.
//
// At every moment, whatever a trial has changed is out of date to the build tool, or is made from
// something that is. A kill therefore leaves a build whose next ordinary run is right, and that is
// why the order of the steps in each function here matters.
//
// Only the build's own files are touched: those that its records or Ninja's log name, and those
// that the build tool was seen to make again. A name or a type proves nothing, since users keep
// copies of their programs, and a job.sub, in the same directories.
#pragma once

#include "inspecting/workbench/backup.hpp"
#include "inspecting/workbench/build_graph.hpp"

namespace flagman {

using Steps = std::vector<const Record*>;

class BuildFiles {
public:
  BuildFiles(std::string root, Backup& backup, const BuildGraph& graph)
      : m_root(std::move(root)), m_backup(backup), m_graph(graph) {}

  // Keeps the files that are known to be the build's. A launch would come too late for an archive,
  // and for any file that a recipe removes first.
  Status keep_all();
  // Whether there are other archives and programs, which may be the build's or the user's.
  bool has_doubts() const { return !m_doubtful.empty(); }
  // Gives a few objects later dates, so that the build tool makes each of those that is its.
  Status provoke_doubtful() const;
  // Keeps those that it then has made.
  Status keep_remade();

  // The archives, libraries and programs that the build makes.
  Words products() const;

  // A makefile may not know what a product is made from. Then a trial's objects being out of date
  // would not have it made again. This gives one object of each a later date, and the next notes
  // which products the build tool has not made after that.
  Status provoke_products() const;
  void note_loose_products();
  // Gives a later date to each program that one command compiles and links. False if there is none.
  Result<bool> provoke_whole_programs() const;

  // Undoes the last trial, and has the build tool find `steps` out of date.
  Status prepare_for(const Steps& steps);
  // These three follow the rebuild.
  Status date_back_loose() const;
  Status check_archives() const;
  // Puts back what the build tool has left out of date. It belongs to another target, or to the
  // user, and is from now on left alone. A target's program stays so, since the test may link it.
  Status undo_passed_over();
  // The programs and shared libraries that this trial bears on.
  Words outdated_products(bool are_remade) const;
  Status return_to_base() const;

  // Puts all files back with their dates. The build must first have been made without a trial.
  Status restore() const;
  // Puts all files back at any time. What a trial has linked gets its bytes but not its date, so
  // that the next build makes it again, and with it whatever flagman cannot see being made from it.
  Status retreat() const;

private:
  Status put_back(Backup::Version version, const std::set<std::string>& except = {}) const;
  Status provoke(const std::string& product, const Words& objects) const;
  Status outdate(const std::string& path, const std::set<std::string_view>& members = {});
  bool is_still_outdated(const std::string& path) const;
  Words changed_objects(const std::set<std::string>& except) const;

  std::string m_root;
  Backup& m_backup;
  const BuildGraph& m_graph;

  Words m_side_files; // updated in passing: Fortran modules and Ninja's logs
  Words m_doubtful;
  std::set<std::string> m_made_by_ninja;
  std::set<std::string> m_passed_over;
  std::set<std::string> m_loose;
  Words m_made;          // the outputs of the present trial's steps
  Words m_outdated;      // for the present trial
  Words m_changed_links; // the outputs of the links whose commands the last trial changed
};

} // namespace flagman
