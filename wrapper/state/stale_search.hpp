// Finds the stale files of a build, or of one link. It changes nothing.
#pragma once

#include "state/made_files.hpp"
#include "state/stale_files.hpp"

namespace flagman {

struct StaleFile {
  std::string path;
  std::string library; // that holds it, if that is where it was found
  Record record;
  std::string why;
  bool is_object = true;
  bool is_in_place = true; // rather than only in the library
};

class StaleSearch {
public:
  explicit StaleSearch(const Sweep& sweep);
  // For the launch that is about to run the command of `record`, whose own outputs do not count.
  StaleSearch(const Sweep& sweep, const Record& record);

  // Objects, preprocessed sources and programs. What was made by hand is left out.
  std::vector<StaleFile> in_build();
  // The objects that a link of these files takes in, also through archives and shared libraries.
  std::vector<StaleFile> among(const Words& inputs);

  // The inputs of each program and shared library that the build has linked through flagman.
  std::map<std::string, Words> links();
  // The stale objects that such a link will stop at before any program can run their code.
  std::set<std::string> checked();

private:
  Freshness::Shell shell_for(const Record& record) const;
  bool is_in_build(const Record& record) const;
  bool is_in_reach(std::string_view directory) const;
  const std::string& why_stale(const MadeFile& file);
  Words inputs_of(const Record& record);
  void look_at(const std::string& path, std::set<std::string>& seen, std::vector<StaleFile>& found);
  void look_into(const MadeFile& library, std::set<std::string>& seen,
                 std::vector<StaleFile>& found);
  std::optional<StaleFile> judge(const std::vector<const MadeFile*>& makers);

  const Sweep& m_sweep;
  Words m_own_outputs;
  MadeFiles m_made;
  std::set<std::string> m_searched_directories;
  Freshness m_freshness;
  LiveFacts m_facts;
  std::unordered_map<const char*, std::string> m_verdicts; // by the record's line
};

} // namespace flagman
