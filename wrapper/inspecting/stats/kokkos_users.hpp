// Finds the files that parse Kokkos, by their objects, their lists of headers and their #include
// lines. No compiler runs.
#pragma once

#include "inspecting/stats/header_cost.hpp"
#include "inspecting/stats/ninja_deps.hpp"
#include "inspecting/stats/timeline.hpp"
#include "state/record.hpp"

namespace flagman {

// Remembers the files that it has read.
class KokkosSearch {
public:
  // `command` is the one that was asked for. Nothing for a file that did not go through nvcc, for
  // one of Kokkos's own, and where the object is gone or does not show its kernels.
  std::optional<KokkosUser> user_of(const Record& record, const Command& command, const Cost& cost);

private:
  struct Directive {
    std::string name;
    bool is_quoted = false;
    size_t line = 0;
  };
  // The search through one source's headers.
  struct Walk {
    Words directories;
    Words listed; // what the compiler says that it read; none when that is unknown
    std::set<std::string> seen;
    std::vector<IncludeLine> lines; // from the source to where the search is
  };

  Words listed_headers(const Record& record, const Command& command, const std::string& object);
  const std::vector<Directive>& directives_in(const std::string& path);
  bool reaches_kokkos(const std::string& path, Walk& walk);

  std::map<std::string, NinjaDeps> m_ninja_deps;              // by directory
  std::map<std::string, std::vector<Directive>> m_directives; // by path
};

} // namespace flagman
