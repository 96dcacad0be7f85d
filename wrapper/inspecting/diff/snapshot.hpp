// All of one input that a comparison needs, kept small.
#pragma once

#include "inspecting/ingest/past_facts.hpp"

#include <set>

namespace flagman {

// What holds for a whole input, by topic. A topic that is unknown is absent.
using Settings = std::map<std::string, std::set<std::string>>;

inline constexpr std::string_view k_kokkos_version_topic = "Kokkos version";
inline constexpr std::string_view k_kokkos_options_topic = "Kokkos options";
inline constexpr std::string_view k_library_stamp_topic = "stamp of ";

// The record as a Snapshot stores and reads it.
std::string line_to_compare(Record record);

// Whether the command writes a source for a later compile, as `gfortran -E a.F90` does.
bool makes_a_source(const Record& record);

// Adds the machine and the modules.
void add_settings(Settings& settings, const Record& record);

// Equal for two records that can differ only in their own files.
uint64_t effect_family_of(const Record& record);

struct Snapshot {
  // Commands that differ only in their own files. One of them is kept, as a stored record.
  struct Family {
    std::string record;
    LauncherPrefix prefix;
  };
  // One source, or one link. A unity source counts as its members.
  struct Entry {
    std::string source; // absolute; empty for a link
    std::string output;
    uint32_t family = 0;
    uint32_t configuration = 0;
    bool only_preprocesses = false;
  };

  // Each shows only what the other could show too.
  static Result<std::pair<Snapshot, Snapshot>> take_both(const std::string& a,
                                                         const std::string& b);
  // Of some stored records of a build's past.
  static Snapshot of_records(std::span<const std::string> lines);

  bool has_links() const;
  const std::string& configuration_of(const Entry& entry) const {
    return configurations[entry.configuration];
  }

  Input input;
  std::vector<Family> families;
  std::vector<Entry> entries;
  Words configurations; // CMake's; the name is empty where it is unknown
  // Those whose absence from a command means that they were unset.
  VariableNames known_variables;
  Settings settings;
  std::string commit;      // of its sources, at its last build; may be empty
  bool has_traces = false; // its entries are those of a program's debug information
  std::set<std::string> unchecked;
};

} // namespace flagman
