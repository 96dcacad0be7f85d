// Which members of archives a linker has taken, as the symbols of its output show.
#pragma once

#include "planning/toolchain/elf_image.hpp"

#include <unordered_set>

namespace flagman {

class LinkedMembers {
public:
  // `drops_sections` says that the link had --gc-sections. `output` has to outlive this.
  LinkedMembers(const ElfImage& output, bool drops_sections);

  // For an object that the link names itself. Its symbols are no sign of any member.
  void note_linked(std::string_view object);
  // False only where the output surely holds nothing of this object.
  bool may_hold(std::string_view object) const;

private:
  std::unordered_set<std::string_view> m_names;
  bool m_drops_sections;
  bool m_has_local_symbols = false; // which -s and -x take away
};

} // namespace flagman
