// Old Fortran module files that the compiles of a recorded build read.
//
// One is hidden if the build writes a different file of its name, later on the reader's search
// path. One is left over if a source of the build once wrote it, and none does now. A module file
// says little about where it came from, so each of these takes evidence that it is the build's own.
#pragma once

#include "inspecting/audit/hazard_checks.hpp"
#include "state/fortran_modules.hpp"

namespace flagman {

struct StaleModule {
  std::string name;
  std::string file;
  std::string source;        // that defines the module, or did
  std::string new_file;      // empty for a leftover
  bool is_surely_own = true; // and not a library's module of the same name

  std::string_view id() const { return new_file.empty() ? "module-leftover" : "module-hidden"; }
  std::string sentence() const;
};

class StaleModules {
public:
  explicit StaleModules(const Input& input) : m_input(input) {}

  // For each record of the build, oldest first.
  void take(const Record& record);
  // Those that a compile has read without failing.
  void report(HazardChecks& hazards);

  // Names the old file as the cause of a failed compile whose error is about what it holds. After
  // any other error, the file is only mentioned. This reads the records, unless they were taken.
  void blame(Diagnosis& diagnosis);

private:
  // One source of a recorded command.
  struct Compile {
    std::string source;
    std::string directory;
    std::string module_directory;
    ModulePath path;
    ModuleStatements statements;
    Words objects;
    Variables modules; // by path, a digest of each that its record lists
    std::string run;
    Family family = Family::unknown;
    double start = 0;
    double end = 0;
    bool has_failed = false;
    bool is_cmakes = false;

    bool may_define(const std::string& name) const;
    std::string module_file(const std::string& name) const;
  };

  static std::vector<Compile> compiles_in(const Record& record);
  const std::vector<Compile>& history();
  const Words& files_in(const std::string& directory);
  const std::vector<const Compile*>& definers_of(const std::string& name);
  Words files_on_path(const std::string& name, const Compile& user);
  bool is_defined_in(const std::string& directory, const std::string& name,
                     const std::string& except);
  static bool was_written_by(const std::string& file, const Compile& compile);
  bool is_past(const Compile& writer, const std::string& name);
  std::string former_source_of(const std::string& file, const std::string& name);

  std::optional<StaleModule> hidden(const std::string& name, const Words& files,
                                    const Compile& user);
  std::vector<StaleModule> read_by(const Compile& user, const std::set<std::string>& names);

  const Input& m_input;
  std::vector<Compile> m_compiles;
  std::set<std::string> m_source_directories;
  std::set<std::string> m_module_directories;
  std::set<std::string> m_linked; // those of the compiles' objects that a link names
  std::set<std::string> m_objects;
  std::string m_last_run;

  // Each is filled in when it is first needed.
  std::optional<std::vector<Compile>> m_history; // superseded records too
  std::map<std::string, Words> m_listings;
  std::map<std::string, std::vector<const Compile*>> m_definers; // by module
  std::map<std::string, std::string> m_former_sources;           // by module file
  std::map<std::string, ModuleStatements> m_unrecorded;          // by source
};

} // namespace flagman
