// How the commands that an audit has seen compare with what the project builds today.
//
// A compile that has no record was either not run yet, and then CMake's database may have it, or it
// ran without flagman.
#pragma once

#include "inspecting/audit/finding.hpp"
#include "inspecting/ingest/input.hpp"
#include "planning/cmake/cmake_project.hpp"

#include <unordered_set>

namespace flagman {

class Coverage {
public:
  explicit Coverage(const Input& input);

  // For each command. `output` is absolute.
  void take(const FoundCommand& found, const std::string& output);
  // The root of the CMake sub-build that `directory` lies in; empty in the outer build.
  std::string sub_build_around(const std::string& directory);

  // Passes on the compiles that CMake's databases have and the records lack.
  Status read_unrecorded(const InputSink& sink);
  // The compiles and links of the project that were not taken.
  std::vector<CMakeProject::Product> unseen() const;
  // The objects within the build that no record explains: those of CMake's targets, and `linked`.
  std::vector<Location> bypassed_objects(const Words& linked) const;

private:
  std::string real_output_of(const Record& record);

  const Input& m_input;
  std::map<std::string, std::string> m_real_directories;
  CMakeProjects m_projects;
  const CMakeProject* m_outer = nullptr;
  std::unordered_set<uint64_t> m_recorded; // outputs
  std::unordered_set<uint64_t> m_seen;
};

// Evidence that the record's output was made again after it; empty when it was not.
std::string sign_of_rewriting(const Record& record, const std::string& output);

} // namespace flagman
