// What an MPI wrapper added to a recorded command, for tools that cannot ask the wrapper.
//
// A record is data, so the only wrapper that may run is the one that this shell finds by that name.
// Of any other the files are read.
#pragma once

#include "state/live_facts.hpp"
#include "state/record.hpp"

#include <set>

namespace flagman {

class MpiFacts : public LiveFacts {
public:
  // `words` is a command of `record`. It gains the include directories and the macros of an MPI
  // wrapper, whether that is its program or nvcc's host compiler. Where the wrapper started nvcc,
  // nvcc takes its place.
  Words unwrapped(const Words& words, const Record& record);

  // The wrappers whose options were not to be found, as the records name them.
  const std::set<std::string>& lost_wrappers() const { return m_lost; }

private:
  std::string find_wrapper(const std::string& program, const Record& record);
  Words options_of(const std::string& program, const Record& record);

  std::map<std::string, Words> m_options;    // by the wrapper's path
  std::map<std::string, std::string> m_mpis; // likewise
  std::set<std::string> m_lost;
};

} // namespace flagman
