// Which of a build's commands has to wait for which.
//
// Only what the records and the files show counts. The run of a generator leaves no record, so its
// output seems to have been there from the start.
#pragma once

#include "inspecting/stats/schedule.hpp"
#include "state/link_graph.hpp"
#include "state/record.hpp"

namespace flagman {

class BuildOrder {
public:
  // `command` is the one that was asked for.
  void add(const Record& record, const Command& command, Facts& facts);

  // A step for each record, in the order in which they were added. After those come the archives,
  // which take no time, because an archiver leaves no record either.
  std::vector<ScheduledStep> steps() const;

private:
  struct Needs {
    double start = 0;
    double seconds = 0;
    Words files;
    Words module_directories;
    std::map<std::string, bool> modules; // true if it is used outside every #if
  };

  void add_modules(const Record& record, const Command& command, Needs& needs);
  std::optional<size_t> maker_of(const std::string& path) const;
  std::optional<size_t> maker_of_input(const std::string& input) const;
  std::vector<size_t> makers_for(const Needs& needs) const;
  std::vector<size_t> makers_of_members(const std::string& archive) const;

  std::vector<Needs> m_commands;
  // By absolute path. A module is DIRECTORY/NAME.mod, whatever its compiler calls the file.
  std::map<std::string, size_t> m_makers;
  LinkGraph m_links;
};

} // namespace flagman
