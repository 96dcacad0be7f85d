// The builds that one directory has seen.
//
// A build is one run of make, Ninja or `flagman record`. Commands that were typed, or that a script
// ran, count as one until an output is made again or a pause follows.
#pragma once

#include "state/past.hpp"

namespace flagman {

struct Build {
  std::vector<Past::Entry> entries; // the oldest first
  double start = 0;
  double end = 0;
  bool is_timed = true; // none of its records has been dropped
};

struct Builds {
  static Result<Builds> read(const std::string& journal);

  // The index of the one that "2" or "2026-12-01" means. `directory` is for messages.
  Result<size_t> find(std::string_view moment, std::string_view directory) const;
  // The newest record of each output when that build had ended, the oldest first.
  std::vector<Past::Entry> state_after(size_t index) const;

  Past past;
  std::vector<Build> all; // the oldest first
  // What is left of the builds before this one serves only to complete it.
  size_t first_whole = 0;
};

// BUILD@N or BUILD@DATE.
struct NamedMoment {
  std::string directory;
  std::string moment;

  // Nothing for any other name, and for a file that really has such a name.
  static std::optional<NamedMoment> in(const std::string& name);
};

} // namespace flagman
