// The files of a recorded build, and what is made from what.
//
// Compiles and links come from the records. An archiver leaves none, so archives are found on disk
// and known by their members. So are the programs of links that flagman did not see, as under
// CMAKE_C_COMPILER_LAUNCHER alone, and those are taken to be made from everything. Any that is
// found on disk may be a copy of the user's.
#pragma once

#include "state/footprint.hpp"
#include "state/link_graph.hpp"
#include "state/record.hpp"

namespace flagman {

using Records = std::map<std::string, Record>; // by their keys

// Adds the newest record of each output in `journal`, in place of any that `records` has.
Status read_records(const std::string& journal, Records& records);

// The source that Ninja preprocessed for this Fortran compile; empty for any other.
std::string ninja_intermediate_of(const Record& record);

class BuildGraph {
public:
  BuildGraph() = default;
  BuildGraph(const std::string& root, Records records);

  const Records& records() const { return m_records; }
  const Words& ninja_logs() const { return m_ninja_logs; }
  // The outputs of compiles that do not link, each with its record.
  std::vector<std::pair<std::string, const Record*>> objects() const;
  // All archives, libraries and programs.
  Words possible_products() const;
  // Those that a build tool's link is on record as having written or read.
  std::set<std::string> products_on_record() const;
  bool is_linked_by_a_tool(const std::string& path) const;
  // Whether one command compiles and links it.
  bool is_compiled_whole(const std::string& path) const;
  bool holds_another_product(const std::string& product) const;
  // One object that it holds, if any is known.
  Words sample_of(const std::string& product) const;
  // A few objects, of which each program or library of the build holds at least one.
  Words program_samples() const;
  // Whether it is an archive, a library or a program.
  bool is_linked(const std::string& path) const;
  std::set<std::string> made_from(const Words& outputs) const { return m_links.made_from(outputs); }

private:
  void scan(const std::string& directory, bool recursively);
  void add_link(const Record& record);
  void add_archives(const std::string& root);
  void add_unrecorded_links();
  Words inputs_of(const std::string& product) const;

  Records m_records;
  Words m_ninja_logs;
  std::set<std::string> m_archives;
  Words m_programs; // on disk, whoever made them
  LinkGraph m_links;
};

} // namespace flagman
