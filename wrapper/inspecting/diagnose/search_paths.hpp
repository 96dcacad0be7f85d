// Where it is worth looking for what a failed command lacked.
//
// That is the command's own directories, those that the usual variables name, and the prefixes of
// the loaded modules. Nothing walks a file system, which on a cluster could take hours.
#pragma once

#include "inspecting/diagnose/diagnosis.hpp"
#include "planning/toolchain/link_inputs.hpp"

namespace flagman {

// After this many seconds a search gives what it has.
constexpr int k_search_seconds = 5;

class SearchPaths {
public:
  // `recorded` holds the variables of the build, which count besides this process's own.
  SearchPaths(const Diagnosis& diagnosis, const Variables& recorded);

  // All of these exist, and are absolute and in the order of their likelihood.
  Words library_directories() const;
  Words include_directories() const;

  // The objects and libraries that the command links, in its order.
  Words linked_files() const;
  // Whether the linker would search `directory` without a further -L.
  bool is_on_link_path(const std::string& directory) const;
  // "-L/sw/lib -lfoo" for /sw/lib/libfoo.so, without the -L if none is needed.
  Words options_to_link(const std::string& library) const;

  bool has_command() const { return !m_command.program.empty(); }
  const std::string& directory() const { return m_directory; }
  bool is_out_of_time() const { return now() > m_deadline; }

private:
  Words option_values(Meaning meaning) const;
  Words listed_in(std::string_view variables) const;
  Words prefixes() const;
  Words existing(const Words& directories) const;

  Command m_command;
  LinkLine m_link;
  std::string m_directory;
  std::multimap<std::string, std::string> m_variables;
  double m_deadline;
};

} // namespace flagman
