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

// The built-in profiles, and above them those that people wrote. Of two with one name, the later
// counts. A built-in one is read when it is needed, since reading all would slow every launch.
class Profiles {
public:
  void add(std::vector<Profile> written);
  Words names() const;

  // The name "none" is no machine.
  Result<Machine> named(std::string_view name, std::string reason) const;
  // Site variables come before the host name, and evidence that fits two machines selects neither.
  Result<Machine> detect(const Facts& facts, std::string_view host_name) const;

private:
  std::optional<Profile> find(std::string_view name) const;
  // The profiles that may fit, which are seldom more than two.
  std::vector<Profile> candidates(const Facts& facts, std::string_view host_name) const;

  std::vector<Profile> m_written;
};

} // namespace flagman
