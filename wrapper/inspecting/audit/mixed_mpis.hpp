// Programs with parts for both of MPI's binary interfaces: Open MPI's, and the one that MPICH
// shares with Intel MPI, MVAPICH and Cray MPICH.
//
// An MPI on a command's path proves nothing, since many sources of an MPI program never use it. So
// once the parts of a link may differ, their sources and objects are read to see which did.
// Programs matches libraries by name, which will not do here: a build may make each for both MPIs.
#pragma once

#include "inspecting/audit/command_checker.hpp"
#include "inspecting/audit/mpi_libraries.hpp"

namespace flagman {

class MixedMpis {
public:
  // For each command, oldest first.
  void take(const Record& record, const Location& where, bool links, Checks& checks);

private:
  // What compiles with the same program and directories share.
  struct Setup {
    Words words; // of the first of them
    std::string directory;
    Dialect dialect = Dialect::unknown;
    Family family = Family::unknown;
    MpiAbi wrapper = MpiAbi::unknown;
    Words before_wrapper; // the include directories that hold files of an MPI
    Words after_wrapper;
    std::set<MpiAbi> possible;
  };
  struct Object {
    const Setup* setup = nullptr;
    std::string source;
    Location where;
    std::set<MpiAbi> possible;
    std::optional<MpiPart> part; // once it has been read
  };

  const Variables& files_in(const std::string& directory);
  MpiAbi abi_of_file(const std::string& path);
  std::set<MpiAbi> abis_in(const std::string& directory);
  const Setup& setup_of(const Record& record, PastFacts& facts);
  void take_compile(const Record& record, const Location& where, bool links, PastFacts& facts);
  const MpiPart& part_of(const std::string& path, Object& object);
  Words objects_among(const Words& inputs) const;
  void check_link(const Record& record, const Location& where, Checks& checks);

  std::map<std::string, Variables> m_files; // by directory, the paths of mpi.h and its like
  std::map<std::string, MpiAbi> m_abis;     // by those paths
  std::unordered_map<uint64_t, Setup> m_setups;
  std::map<std::string, Object> m_objects; // that had an MPI within reach, by path
  std::multimap<std::string, std::string, std::less<>> m_paths_by_name;
  std::set<MpiAbi> m_seen;
};

// For an executable or a shared library, with all that it would load.
void check_loaded_mpis(const Input& input, HazardChecks& hazards);

} // namespace flagman
