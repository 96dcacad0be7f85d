// Machine profiles, and which of them this is.
#pragma once

#include "policy/table_reader.hpp"
#include "toolchain/facts.hpp"

namespace flagman {

// Evidence in the environment. All of its parts must hold; values are globs.
struct Sign {
  std::string host; // the full name, or its first label
  std::vector<std::pair<std::string, std::string>> variables;
  std::string gpu; // what it shows, in a profile's gpu_from

  bool holds(const Facts& facts, std::string_view host_name) const;
};

// A variable that programs need when they run.
struct RunVariable {
  std::string name;
  std::string why;
  Words loads; // globs over library names; with none, `value` is for every program
  std::string value;
  std::string otherwise; // for the other programs; empty to leave the variable alone
  bool keep = false;     // a value that the user has set stays
};

struct Profile {
  std::string name;
  std::string extends;
  std::string why;
  std::string link;
  std::vector<Sign> detect; // never inherited
  std::vector<Sign> gpu_from;
  std::string gpu;  // the kind of GPU that it has: cuda, hip, sycl or none
  std::string arch; // "sm_80"
  std::string mpi;  // "cray-mpich"
  std::string gtl;  // "mpi_gtl_cuda"
  std::vector<RunVariable> run;
  Origin origin;
};

Profile read_profile(TableReader& reader, const Node& node);

struct Machine {
  Profile profile;    // with what it inherits filled in; nameless when there is no machine
  Words lineage;      // its own name first, then those that it extends
  std::string reason; // how it was chosen, or why none was
};

// Of two profiles with one name, the later counts. The name "none" is no machine.
Result<Machine> machine_named(std::span<const Profile> profiles, std::string_view name,
                              std::string reason);
// Site variables come before the host name, and evidence that fits two machines selects neither.
Result<Machine> detect_machine(std::span<const Profile> profiles, const Facts& facts,
                               std::string_view host_name);

} // namespace flagman
