// Looks on this machine for what a failure lacked, and makes the diagnosis exact with it.
//
// It looks in the command's own directories, those that the usual variables name, and the prefixes
// of the loaded modules. Nothing walks a file system, which on a cluster could take hours.
// Files are only read. Nothing that a log or a record names is ever run.
#pragma once

#include "inspecting/diagnose/diagnosis.hpp"
#include "planning/toolchain/link_inputs.hpp"

namespace flagman {

struct Surroundings {
  Variables recorded;  // the variables of the failed command
  std::string gpu;     // of the machine's profile, such as "sm_80"; empty to ask this node
  std::string program; // that failed to start, if the user has named it
  Words directories;   // where a program that the log names may lie
};

// Whether a file that a log's failure names is here, as seen from its command's directory, from one
// of `directories`, or from a build directory in one. The system's own files prove nothing.
bool was_made_here(const Diagnosis& diagnosis, const Words& directories);

// Adds sentences to `diagnosis.checked`, and where they settle the cure, replaces its fix and rule.
void search_machine(Diagnosis& diagnosis, const Surroundings& surroundings);

// The diagnosis of a program that holds no code for the machine's GPU; nothing if it does, or if
// there is no GPU to compare with.
std::optional<Diagnosis> check_device_code(const std::string& program, std::string_view gpu,
                                           const FailureKind& kind);

// After this many seconds a search gives what it has.
constexpr int k_search_seconds = 5;

// Where it is worth looking for what a failed command lacked.
class SearchPaths {
public:
  // `recorded` holds the variables of the build, which count besides this process's own.
  SearchPaths(const Diagnosis& diagnosis, const Variables& recorded);

  // All of these exist, and are absolute and in the order of their likelihood.
  Words library_directories() const;
  Words include_directories() const;

  // The objects and libraries that the command links, in its order.
  Words linked_files() const;
  // "-L/sw/lib -lfoo" for /sw/lib/libfoo.so, without the -L if none is needed.
  Words options_to_link(const std::string& library) const;

  bool has_command() const { return !m_command.program.empty(); }
  bool is_out_of_time() const { return now() > m_deadline; }

private:
  Words option_values(Meaning meaning) const;
  Words listed_in(std::string_view variables) const;
  Words prefixes() const;
  Words existing(const Words& directories) const;

  Command m_command;
  LinkLine m_link;
  std::string m_directory;
  std::multimap<std::string, std::string, std::less<>> m_variables;
  double m_deadline;
};

// One for each kind of Look.
void search_for_symbol(Diagnosis& diagnosis, const SearchPaths& paths);
void search_for_header(Diagnosis& diagnosis, const SearchPaths& paths);
void search_for_module(Diagnosis& diagnosis, const SearchPaths& paths);
void search_for_library(Diagnosis& diagnosis, const SearchPaths& paths);
void search_as_loader(Diagnosis& diagnosis, const SearchPaths& paths, const Words& programs);
// Returns a line for each file that the machine's GPU cannot run.
std::vector<ErrorLine> search_for_device_code(Diagnosis& diagnosis, const Words& programs,
                                              std::string_view gpu);

// A rule that adds `options` to each command of that step, so that it finds `file`.
std::string rule_that_adds(const Words& options, std::string_view step, std::string_view file);

// How many finds of one search are listed.
constexpr size_t k_max_finds = 3;

} // namespace flagman
