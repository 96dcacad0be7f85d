// A note in a linked file, in a section of its own that is not loaded.
#pragma once

#include "support/error.hpp"

namespace flagman {

struct NoteName {
  std::string_view section;
  std::string_view owner;
};

// Replaces an earlier one. It goes behind the end of the file, with a new table of sections, and
// only then does the file's header point there. So no code or data moves, and a failure does no
// harm.
Status write_note(const std::string& path, const NoteName& name, std::string_view content);

// A view into `file`. Nothing when it has no such section, or is no 64-bit ELF file.
Result<std::optional<std::string_view>> note_in(std::string_view file, const NoteName& name);

} // namespace flagman
