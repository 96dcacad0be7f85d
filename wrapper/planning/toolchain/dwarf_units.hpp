// The first entry of each compile unit in DWARF 2 to 5, which says what was compiled and by whom.
#pragma once

#include <string_view>
#include <vector>

namespace flagman {

// Little-endian, unpacked and relocated.
struct DwarfSections {
  std::string_view info;          // .debug_info
  std::string_view abbreviations; // .debug_abbrev
  std::string_view strings;       // .debug_str
  std::string_view line_strings;  // .debug_line_str
  std::string_view offsets;       // .debug_str_offsets
};

// These point into the sections, and are empty where the unit does not say.
struct DwarfUnit {
  std::string_view name;
  std::string_view directory;
  std::string_view producer;
};

// A unit is left out if its entry is damaged, has an unknown form, or keeps one of these strings in
// another file.
std::vector<DwarfUnit> dwarf_units(const DwarfSections& sections);

} // namespace flagman
